#include "preview/camera.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace meshbake::preview {

using std::numbers::pi;

double focalLength(Size size) {
  return size.height / 2.0 / std::tan(pi / 8);
}

glm::dmat3 Camera::axes() const {
  const glm::dvec3 right(std::cos(yaw), 0, -std::sin(yaw));
  const glm::dvec3 back(std::sin(yaw) * std::cos(pitch), std::sin(pitch),
                        std::cos(yaw) * std::cos(pitch));
  return {right, cross(back, right), back};
}

glm::dvec3 Camera::project(const glm::dvec3& point, Size size) const {
  const glm::dvec3 seen = (point - eye()) * axes() * glm::dvec3(1, -1, -1);
  return {glm::dvec2(size.width, size.height) / 2.0 + glm::dvec2(seen) * focalLength(size) / seen.z,
          seen.z};
}

void Camera::frame(const WideBox& box, Size size) {
  constexpr double kMargin = 1.02;
  const glm::dvec2 depth_per_offset =
      kMargin * 2 * focalLength(size) / glm::dvec2(size.width, size.height);
  target = box.center();
  distance = 0;
  for (int i = 0; i < 8; ++i) {
    const glm::dvec3 corner = (box.corner(i) - target) * axes();
    const glm::dvec2 depth = abs(glm::dvec2(corner)) * depth_per_offset;
    distance = std::max(distance, corner.z + std::max(depth.x, depth.y));
  }
  if (distance == 0) distance = 1;
}

void Camera::orbit(glm::dvec2 drag) {
  constexpr double kRadiansPerPixel = 0.007;
  yaw -= drag.x * kRadiansPerPixel;
  pitch = std::clamp(pitch + drag.y * kRadiansPerPixel, -pi / 2, pi / 2);
}

void Camera::lookAround(glm::dvec2 drag) {
  constexpr double kGearing = 0.4;  // The whole picture swings, so it must turn more gently.
  const glm::dvec3 back = axes()[2];
  orbit(drag * kGearing);
  target += (back - axes()[2]) * distance;
}

void Camera::fly(glm::dvec3 seconds) {
  constexpr double kDistancesPerSecond = 0.3;
  const glm::dvec3 way = axes() * glm::dvec3(seconds.x, 0, seconds.z) + glm::dvec3(0, seconds.y, 0);
  target += way * (distance * kDistancesPerSecond);
}

void Camera::setPace(double new_distance) {
  target += axes()[2] * (distance - new_distance);
  distance = new_distance;
}

void Camera::pan(glm::dvec2 drag, Size size) {
  target += axes() * glm::dvec3(-drag.x, drag.y, 0) * (distance / focalLength(size));
}

std::vector<TourStop> cameraTour(const WideBox& box, Size size, int count) {
  std::vector<TourStop> tour;
  for (const bool inside : {false, true}) {
    for (int i = 0; i < count; ++i) {
      Camera camera{.yaw = 0.3 + 2 * pi * i / count, .pitch = i % 2 == 0 ? 0.3 : 0.7};
      camera.frame(box, size);
      if (inside) {
        // Halfway from the centre to the box's side, a little above the middle, looking across.
        const glm::dvec3 offset = glm::dvec3(std::sin(camera.yaw), 0.8, std::cos(camera.yaw)) *
                                  (box.high - box.low) / 4.0;
        camera.pitch = 0.15;
        camera.distance = std::max(length(offset), camera.distance / 100);
        camera.target += offset - camera.axes()[2] * camera.distance;
      }
      tour.push_back({camera, inside});
    }
  }
  return tour;
}

}  // namespace meshbake::preview
