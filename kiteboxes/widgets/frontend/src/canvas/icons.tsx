import {
  Brain, ChartScatter, Download, Funnel, Gauge, GitFork, Group, Hammer, Layers, type LucideIcon, Puzzle,
  Radio, Settings2, Sigma, SlidersHorizontal, Spline, SquareTerminal, Tag, Upload, Waypoints,
} from "lucide-react";

const LOOKS: Record<string, [LucideIcon, string]> = {
  Import: [Download, "#0f8b8d"],
  "Build graph": [Hammer, "#2f6fde"],
  Subgraph: [Funnel, "#d9730d"],
  Structure: [GitFork, "#d9730d"],
  "Graph computation": [Waypoints, "#7a4fd6"],
  "Build segmentation": [Group, "#c2418f"],
  "Use segmentation": [Layers, "#c2418f"],
  "Segmentation attributes": [Gauge, "#c2418f"],
  "Attribute propagation": [Radio, "#2d8a4e"],
  "Vertex attributes": [Tag, "#2d8a4e"],
  "Edge attributes": [Spline, "#2d8a4e"],
  "Graph attributes": [Sigma, "#2d8a4e"],
  "Machine learning": [Brain, "#7a4fd6"],
  "Manage graph": [Settings2, "#68758a"],
  Workflow: [SquareTerminal, "#68758a"],
  Visualization: [ChartScatter, "#d6453d"],
  "Parameters, plugs and wizards": [SlidersHorizontal, "#a07400"],
  Export: [Upload, "#0f8b8d"],
};

const look = (category: string) => LOOKS[category] ?? [Puzzle, "#a07400"];

export const categoryColor = (category: string) => look(category)[1];

export function CategoryIcon({ category }: { category: string }) {
  const [Icon, background] = look(category);
  return <span className="kb-icon" style={{ background }}><Icon size={13} /></span>;
}
