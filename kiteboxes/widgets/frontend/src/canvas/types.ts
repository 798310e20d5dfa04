import type { Node } from "@xyflow/react";

export type Plug = [box: string, plug: string];
export type Place = [x: number, y: number];

export interface Status {
  state: "idle" | "running" | "done" | "error" | "blocked";
  message?: string;
  untrusted?: boolean;
  progress?: number;
  seconds?: number;
  counts?: [noun: string, count: number, change: number][];
  dropped?: number;
}

export type Box = {
  id: string;
  kind: string;
  title: string;
  category: string;
  custom?: boolean;
  summary: string;
  x: number;
  y: number;
  inputs: string[];
  outputs: string[];
  wires: Record<string, Plug>;
  status: Status;
};

export type BoxNode = Node<Box>;

export interface Scene {
  boxes?: Box[];
  busy?: boolean;
  canUndo?: boolean;
  canRedo?: boolean;
}

export interface Entry {
  kind: string;
  title: string;
  category: string;
  help: string;
}
