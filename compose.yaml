# See docs/container.md.
services:
  edgewatch:
    build: .
    restart: unless-stopped
    init: true
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    tmpfs: [/tmp]
    volumes: ["data:/data"]
    ports: ["8470:8470"]
    environment:
      EDGEWATCH_PASSWORD_FILE: /data/page-password
      # Needed to open the page by a name, and gives Home Assistant its link to each camera.
      # EDGEWATCH_URL: http://nas.local:8470/
    # For a USB camera; 44 is the group `video` on Debian and Ubuntu.
    # devices: [/dev/video0]
    # group_add: ["44"]

volumes:
  data:
