import { type View, view } from "../state/store";
import { Button } from "./controls";

/** Goes to another step. It is filled while that is the thing to do next. */
export function Onward(props: { to: View; isNext?: boolean; children: string }) {
  const go = () => {
    view.value = props.to;
  };
  return (
    <Button class={props.isNext === false ? undefined : "primary"} onClick={go}>
      {props.children}
    </Button>
  );
}
