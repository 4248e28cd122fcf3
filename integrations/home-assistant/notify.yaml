blueprint:
  name: "edgewatch: notify of an alert"
  description: >-
    Sends a notification when a zone becomes occupied, someone else comes into it, or the camera is tampered with.
    With recording and the page on, tapping it plays the clip. Events that arrive late, after an outage, are ignored.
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
    labels:
      name: Labels
      description: What to notify of. Without a recognition model, everything is unknown.
      default: [person, unknown]
      selector:
        select: { multiple: true, options: [person, animal, vehicle, unknown] }
    armed:
      name: Only when armed or away
      description: Nothing is sent while any of these is off, disarmed, arming or home.
      default: []
      selector:
        entity:
          multiple: true
          filter:
            domain: [alarm_control_panel, input_boolean, binary_sensor, switch, person]
    cool_down_s:
      name: Cool-down
      description: The least time between notifications. Tampering is always told.
      default: 0
      selector:
        number: { min: 0, max: 86400, unit_of_measurement: s, mode: box }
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
  labels: !input labels
  armed: !input armed
  cool_down_s: !input cool_down_s
  snapshot: !input snapshot

triggers:
  - trigger: state
    entity_id: !input events

conditions:
  # An entity that becomes available again shows its last event once more.
  - "{{ trigger.from_state is not none and trigger.from_state.state != 'unavailable' }}"
  - "{{ trigger.to_state is not none and trigger.to_state.attributes.get('delayed') is false }}"
  - "{{ not armed | select('is_state', ['off', 'disarmed', 'arming', 'home']) | list }}"
  # An animal or a vehicle has an event of its own, so its occupancy would be a second notification.
  - >-
    {% set event = trigger.to_state.attributes %}
    {% set another = arrivals and event.event_type == 'count_changed' and event.reason == 'someone else came in' %}
    {% set seen = event.get('tracks', []) | map(attribute='label') | list or ['unknown'] %}
    {% set someone = (event.event_type == 'occupancy_on' or another)
      and seen | select('in', labels) | select('in', ['person', 'unknown']) | list | count > 0 %}
    {% set other = event.event_type in ['animal_on', 'vehicle_on'] and event.event_type[:-3] in labels %}
    {% set rested = as_timestamp(now()) - as_timestamp(this.attributes.last_triggered, 0) >= cool_down_s %}
    {{ event.event_type == 'tamper_on' or ((someone or other) and event.zone in zones and rested) }}

actions:
  # The picture follows its event, once the camera has chosen the best. An older one is never attached.
  - wait_template: >-
      {{ not snapshot or is_state(snapshot, 'unavailable')
        or as_timestamp(states(snapshot), 0) >= as_timestamp(trigger.to_state.state) }}
    timeout: 4
  - action: !input notifier
    data:
      title: "Camera: {{ device_attr(trigger.entity_id, 'name_by_user') or device_attr(trigger.entity_id, 'name') }}"
      message: >-
        {% set event = trigger.to_state.attributes %}
        {% set who = {'count_changed': 'Someone else', 'animal_on': 'An animal', 'vehicle_on': 'A vehicle'} %}
        {% if event.event_type == 'tamper_on' %}The camera cannot see: {{ event.reason }}
        {%- else %}{{ who.get(event.event_type, 'Someone') }} is in
        {{ 'view' if event.zone == 'all' else event.zone }}{% endif %}
      # The companion app opens `url` on iOS, and `clickAction` on Android.
      data: >-
        {% set link = trigger.to_state.attributes.get('clip_url') %}
        {% set pictured = snapshot and wait.completed and has_value(snapshot) %}
        {{ dict({'image': state_attr(snapshot, 'entity_picture')} if pictured else {},
          **({'url': link, 'clickAction': link} if link else {})) }}
