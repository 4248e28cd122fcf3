blueprint:
  name: "edgewatch: notify of an alert"
  description: >-
    Sends a notification when a zone becomes occupied, someone else comes into it, or the camera is tampered with.
    Events that arrive late, after an outage, are ignored.
  domain: automation
  homeassistant:
    min_version: 2024.10.0
  input:
    events:
      name: Camera
      description: The camera's Event entity.
      selector:
        entity:
          filter: { integration: mqtt, domain: event }
    zones:
      name: Zones
      description: The zones to notify of. The zone "all" is everything that the camera sees.
      default: [all]
      selector:
        text: { multiple: true }
    arrivals:
      name: Further arrivals
      description: Also notify when someone comes into a zone that is occupied already.
      default: true
      selector:
        boolean:
    notifier:
      name: Notify action
      description: For example notify.mobile_app_my_phone.
      default: notify.notify
      selector:
        text:
    snapshot:
      name: Snapshot
      description: The camera's Snapshot entity, to attach its picture. It exists once mqtt.snapshots is on.
      default: ""
      selector:
        entity:
          filter: { integration: mqtt, domain: image }

mode: queued

variables:
  zones: !input zones
  arrivals: !input arrivals
  snapshot: !input snapshot

triggers:
  - trigger: state
    entity_id: !input events

conditions:
  # An entity that becomes available again shows its last event once more.
  - "{{ trigger.from_state is not none and trigger.from_state.state != 'unavailable' }}"
  - "{{ trigger.to_state is not none and trigger.to_state.attributes.get('delayed') is false }}"
  - >-
    {% set event = trigger.to_state.attributes %}
    {% set another = arrivals and event.event_type == 'count_changed' and event.reason == 'someone else came in' %}
    {{ event.event_type == 'tamper_on' or ((event.event_type == 'occupancy_on' or another) and event.zone in zones) }}

actions:
  # The picture follows its event.
  - delay: "{{ 1 if snapshot else 0 }}"
  - action: !input notifier
    data:
      title: "Camera: {{ device_attr(trigger.entity_id, 'name_by_user') or device_attr(trigger.entity_id, 'name') }}"
      message: >-
        {% set event = trigger.to_state.attributes %}
        {% if event.event_type == 'tamper_on' %}The camera cannot see: {{ event.reason }}
        {%- else %}Someone {{ 'else ' if event.event_type == 'count_changed' else '' }}is in
        {{ 'view' if event.zone == 'all' else event.zone }}{% endif %}
      data: "{{ {'image': state_attr(snapshot, 'entity_picture')} if snapshot else {} }}"
