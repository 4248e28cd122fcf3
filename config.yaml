# The Home Assistant add-on. It lies here because the Supervisor builds the Dockerfile beside it, from this folder.
name: edgewatch
version: "0.3.0"
slug: edgewatch
description: Turns network cameras into occupancy sensors
arch: [aarch64, amd64]
services: ["mqtt:want"]
ingress: true
ingress_port: 8470
panel_icon: mdi:motion-sensor
timeout: 15
backup_exclude: ["*/.cache", "*/cameras/*/clips"]
options:
  cameras: []
  snapshots: false
  recording: false
  fetch_model: false
schema:
  cameras:
    - id: match(^[a-z0-9][a-z0-9_-]{0,31}$)
      url: password
      name: str?
      settings: str?
  snapshots: bool
  recording: bool
  fetch_model: bool
  broker: password?
