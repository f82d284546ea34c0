// What a task workgroup passes to its mesh workgroups: 40 bytes.

struct Payload {
  uint instance;
  uint first_meshlet;
  uint offsets[kRunMeshlets / 4];  // From first_meshlet, a byte per survivor.
};

taskPayloadSharedEXT Payload payload;
