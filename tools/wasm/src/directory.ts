// What a pack's directory holds. reader.h has the same fields, with their contracts.

export type Vector2 = [number, number];
export type Vector3 = [number, number, number];
export type Vector4 = [number, number, number, number];
/** 16 numbers, column-major. */
export type Matrix = number[];

export type Semantic =
  | "position"
  | "normal"
  | "tangent"
  | "uv"
  | "color"
  | "joints"
  | "weights"
  | "morphPosition"
  | "morphNormal"
  | "morphTangent"
  | "custom";

export interface Attribute {
  semantic: Semantic;
  /** Which set, morph target or custom attribute. */
  index: number;
  /** Floats per vertex. */
  itemSize: number;
  /** For reading the packed layout. */
  step: number;
}

/** Triangles that are drawn with one material. */
export interface Mesh {
  name: string;
  attributes: Attribute[];
  morphTargets: { name: string; weight: number }[];
  boxMin: Vector3;
  boxMax: Vector3;
  positionStep: number;
  /** No decoded position is farther than this from its source. */
  positionError: number;
  cullOrigin: Vector3;
  cullScale: number;
}

export interface Instance {
  name: string;
  mesh: number;
  material: number;
  skin: number | null;
  node: number | null;
  /** Its front faces are clockwise in world space. */
  mirrored: boolean;
  /** Do not draw it. */
  hidden: boolean;
  /** Mesh space to world space. */
  matrix: Matrix;
  customValues: { attribute: number; value: Vector4 }[];
}

/** Wraps and filters have glTF's numbers; a filter of 0 is left to the renderer. */
export interface Texture {
  slot: string;
  uri: string;
  uvSet: number;
  offset: Vector2;
  scale: Vector2;
  rotation: number;
  wrapU: number;
  wrapV: number;
  magFilter: number;
  minFilter: number;
  strength: number;
  source: number | null;
}

/** Colours are linear. */
export interface Material {
  name: string;
  baseColor: Vector4;
  emissive: Vector3;
  metallic: number;
  roughness: number;
  alphaMode: "opaque" | "mask" | "blend";
  alphaCutoff: number;
  doubleSided: boolean;
  unlit: boolean;
  textures: Texture[];
  /** Its index in the model. */
  source: number | null;
  /** JSON, or empty. */
  extensions: string;
  /** JSON, or empty. */
  extras: string;
}

export interface SceneNode {
  name: string;
  /** JSON, or empty. */
  extras: string;
  /** An earlier node. */
  parent: number | null;
  /** Its index in the model. */
  source: number | null;
  /** Its space to its parent's. */
  matrix: Matrix;
  world: Matrix;
}

export interface Joint {
  name: string;
  /** Within the skin. */
  parent: number | null;
  node: number | null;
  inverseBind: Matrix;
  /** Joint space to world space. */
  rest: Matrix;
}

export interface Skin {
  name: string;
  dualQuaternion: boolean;
  joints: Joint[];
}

export interface Counts {
  meshlets: number;
  vertices: number;
  vertexIndices: number;
  triangles: number;
  triangleBytes: number;
}

/** The meshlets and vertices that one mesh has in one page. */
export interface Segment {
  mesh: number;
  firstMeshlet: number;
  meshletCount: number;
  firstVertex: number;
  vertexCount: number;
}

/** A run of the file that decodes alone. */
export interface Page {
  offset: number;
  size: number;
  /** The most that it takes in the packed layout. */
  packedBytes: number;
  counts: Counts;
  attributes: Attribute[];
  segments: Segment[];
  /** Earlier pages that LOD needs beside this one. */
  dependencies: number[];
}

/** Neighbouring meshlets that LOD replaces together. */
export interface Group {
  center: Vector3;
  radius: number;
  /** Of what replaces the meshlets; infinite if nothing does. */
  error: number;
  level: number;
  mesh: number;
  page: number;
  /** Until this page is loaded, the error counts as not showing. */
  leadPage: number;
  firstMeshlet: number;
  meshletCount: number;
}

export interface Directory {
  toolVersion: string;
  settings: string;
  hasLod: boolean;
  hasTriangleIds: boolean;
  /** The limits of a meshlet. */
  maxVertices: number;
  maxTriangles: number;
  fileBytes: number;
  rootPageCount: number;
  sourceTriangles: number;
  counts: Counts;
  meshes: Mesh[];
  instances: Instance[];
  /** They stand in for distant instances, with the pack's last meshes, and may be ignored. */
  assemblyInstances: Instance[];
  materials: Material[];
  nodes: SceneNode[];
  skins: Skin[];
  customAttributes: { name: string; components: number }[];
  pages: Page[];
  groups: Group[];
}
