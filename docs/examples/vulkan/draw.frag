#version 460
#include "draw.glsl"

layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
layout(location = 0) out vec4 color;

void main() {
  vec3 face = cross(dFdx(position), dFdy(position));
  color = shade(draw.scene.instances.at[draw.instance], position, normal, face);
}
