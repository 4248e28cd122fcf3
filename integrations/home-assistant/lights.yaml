blueprint:
  name: "edgewatch: lights follow occupancy"
  description: >-
    Turns lights on while a zone is occupied. A camera cannot see someone enter a dark room, so a second
    trigger, such as a door contact or a PIR sensor, may turn them on first. The camera then keeps them on.
  domain: automation
  homeassistant:
    min_version: 2024.10.0
  input:
    occupancy:
      name: Occupancy
      selector:
        entity:
          filter: { domain: binary_sensor, device_class: occupancy }
    lights:
      name: Lights
      selector:
        target:
          entity:
            domain: [light, switch]
    second_trigger:
      name: Second trigger
      description: Sensors that turn the lights on when the room is too dark for the camera.
      default: []
      selector:
        entity:
          multiple: true
          filter: { domain: binary_sensor }
    look_s:
      name: Time to look
      description: How long the lights stay on after a second trigger if the camera finds nobody.
      default: 60
      selector:
        number: { min: 1, max: 3600, unit_of_measurement: s, mode: box }
    linger_s:
      name: Extra time
      description: How long the lights stay on after occupancy has cleared.
      default: 0
      selector:
        number: { min: 0, max: 3600, unit_of_measurement: s, mode: box }

mode: restart

variables:
  occupancy: !input occupancy
  look_s: !input look_s
  linger_s: !input linger_s

triggers:
  # Only from "off": a restart of the camera must not wake someone who turned the lights off by hand.
  - trigger: state
    id: occupied
    entity_id: !input occupancy
    from: "off"
    to: "on"
  - trigger: state
    id: second
    entity_id: !input second_trigger
    from: "off"
    to: "on"
  - trigger: state
    id: clear
    entity_id: !input occupancy
    to: "off"

actions:
  - if: "{{ trigger.id != 'clear' }}"
    then:
      - action: homeassistant.turn_on
        target: !input lights
  - condition: "{{ trigger.id != 'occupied' }}"
  - delay: "{{ look_s if trigger.id == 'second' else linger_s }}"
  - condition: "{{ not is_state(occupancy, 'on') }}"
  - action: homeassistant.turn_off
    target: !input lights
