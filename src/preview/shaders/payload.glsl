// What a task workgroup passes to its mesh workgroups: 20 bytes.

struct Payload {
  Cluster first;
  uint members;  // From that one on, a bit for each to draw.
};

taskPayloadSharedEXT Payload payload;
