"""Guided steps that set real controls and train real models."""

from pycore.lessons import cubic, diabetes, maths, overfitting

LESSONS = {
    lesson.name: lesson
    for lesson in (diabetes.LESSON, cubic.LESSON, overfitting.LESSON, maths.LESSON)
}
