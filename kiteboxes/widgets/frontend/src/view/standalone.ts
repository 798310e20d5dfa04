// Pan and zoom for an exported page.
const svg = document.querySelector("svg")!;
const graph = svg.querySelector<SVGGElement>("#graph")!;
let view = new DOMMatrix();

const pointer = (event: MouseEvent) => new DOMPoint(event.clientX, event.clientY).matrixTransform(svg.getScreenCTM()!.inverse());
const apply = (change: DOMMatrix) => graph.setAttribute("transform", `${(view = change.multiply(view))}`);

svg.addEventListener("wheel", (event) => {
  event.preventDefault();
  const { x, y } = pointer(event);
  const factor = Math.exp(-event.deltaY / 500);
  apply(new DOMMatrix().scale(factor, factor, 1, x, y));
});
svg.addEventListener("pointermove", (event) => {
  const scale = svg.getScreenCTM()!.a;
  if (event.buttons) apply(new DOMMatrix().translate(event.movementX / scale, event.movementY / scale));
});

export {};
