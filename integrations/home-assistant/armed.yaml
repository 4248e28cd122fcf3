blueprint:
  name: "edgewatch: follow the armed state"
  description: >-
    Keeps a camera's switches in step with an alarm, or with who is at home. A command is lost on a camera
    that is away, so it is sent again when the camera or Home Assistant comes back.
  domain: automation
  homeassistant:
    min_version: 2024.10.0
  input:
    armed:
      name: Armed or away
      description: The house is disarmed while any of these is off, disarmed, arming or home.
      selector:
        entity:
          multiple: true
          filter:
            domain: [alarm_control_panel, input_boolean, binary_sensor, switch, person]
    on_when_armed:
      name: On while armed
      description: For example Detection, or a zone's detection.
      default: []
      selector:
        entity:
          multiple: true
          filter: { integration: mqtt, domain: switch }
    off_when_armed:
      name: Off while armed
      description: For example Pause pictures.
      default: []
      selector:
        entity:
          multiple: true
          filter: { integration: mqtt, domain: switch }

mode: restart

variables:
  armed: !input armed
  on_when_armed: !input on_when_armed
  off_when_armed: !input off_when_armed
  disarmed: "{{ armed | select('is_state', ['off', 'disarmed', 'arming', 'home']) | list | count > 0 }}"

triggers:
  - trigger: homeassistant
    event: start
  - trigger: state
    entity_id: !input armed
    to: null
  - trigger: state
    entity_id: !input on_when_armed
    from: unavailable
  - trigger: state
    entity_id: !input off_when_armed
    from: unavailable

conditions:
  # Not knowing where someone is must not bring the pictures back.
  - "{{ disarmed or armed | reject('has_value') | list | count == 0 }}"

actions:
  - repeat:
      # One that is away is set when it returns.
      for_each: "{{ (on_when_armed + off_when_armed) | select('is_state', ['on', 'off', 'unknown']) | list }}"
      sequence:
        - action: "switch.turn_{{ 'on' if (repeat.item in off_when_armed) == disarmed else 'off' }}"
          target:
            entity_id: "{{ repeat.item }}"
