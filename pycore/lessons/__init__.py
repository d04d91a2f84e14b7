"""Guided steps that set real controls and train real models."""

from pycore.lessons import cubic, diabetes, maths, overfitting, trees

LESSONS = {
    lesson.name: lesson
    for lesson in (diabetes.LESSON, cubic.LESSON, overfitting.LESSON, trees.LESSON, maths.LESSON)
}
