# The labels of the add-on's options.
configuration:
  cameras:
    name: Cameras
    description: For each, an id such as porch, and the address of its smallest stream, as rtsp://user:password@host/path.
  snapshots:
    name: Send pictures
    description: Sends Home Assistant a picture with each alert.
  recording:
    name: Record clips
    description: Keeps a clip of each alert, up to 500 MB for each camera.
  fetch_model:
    name: Recognise people, animals and vehicles
    description: Downloads the recognition model, once.
  broker:
    name: Another MQTT broker
    description: As mqtt://user:password@host:1883. Leave it empty for the Mosquitto add-on.
