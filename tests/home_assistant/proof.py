"""Drives the daemon from a real Home Assistant. Run by scripts/prove-home-assistant."""

import asyncio
import json
import logging
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from types import MappingProxyType

from homeassistant import bootstrap, config_entries, core, loader
from homeassistant.core_config import async_process_ha_core_config
from homeassistant.helpers import entity_registry
from homeassistant.setup import async_setup_component

from tests.support import daemon
from tests.support.broker import Broker

BLUEPRINTS = Path(__file__).parents[2] / "integrations/home-assistant"
ZONE = "Küche & Tom's desk"
OCCUPANCY, EVENT = "binary_sensor.den_occupancy", "event.den_event"
ZONE_OCCUPANCY = "binary_sensor.den_kuche_tom_s_desk_occupancy"
COUNT, CROSSING = "sensor.den_count", "event.den_kuche_tom_s_desk_crossing"
ANIMAL, VEHICLE = "binary_sensor.den_animal", "binary_sensor.den_vehicle"
LAMP, DOOR = "input_boolean.lamp", "binary_sensor.door"
ARMED, PAUSE, SNAPSHOT = "input_boolean.armed", "switch.den_pause_pictures", "image.den_snapshot"
WHOLE_VIEW = {"polygon": [[0, 0], [1, 0], [1, 1], [0, 1]]}


class Complaints(logging.Handler):
    """Home Assistant only logs a bad component or template, and carries on."""

    def __init__(self):
        super().__init__(logging.WARNING)
        self.messages = []

    def emit(self, record):
        if any(part in record.name for part in ("mqtt", "automation", "blueprint", "template", "script")):
            self.messages.append(record.getMessage())


async def start_home_assistant(folder, port):
    (folder / "configuration.yaml").touch()
    shutil.copytree(BLUEPRINTS, folder / "blueprints/automation/edgewatch")
    config = {
        "http": {"server_host": "127.0.0.1"},
        "input_boolean": {"lamp": {}, "armed": {"initial": True}},
        "automation": automations(),
    }
    hass = core.HomeAssistant(str(folder))
    loader.async_setup(hass)
    hass.config.skip_pip = True
    hass.config_entries = config_entries.ConfigEntries(hass, config)
    await loader.async_get_custom_components(hass)
    await bootstrap.async_load_base_functionality(hass)
    await async_process_ha_core_config(hass, {})
    for component in ("homeassistant", "http", "mqtt", "input_boolean", "automation"):
        assert await async_setup_component(hass, component, config), component
    await hass.async_start()
    entry = config_entries.ConfigEntry(
        version=2,
        minor_version=1,
        domain="mqtt",
        title="broker",
        data={"broker": "127.0.0.1", "port": port, "protocol": "5"},
        source="user",
        options={},
        unique_id=None,
        discovery_keys=MappingProxyType({}),
        subentries_data=None,
    )
    await hass.config_entries.async_add(entry)
    return hass, entry


def automations():
    inputs = {
        "notify": {"events": EVENT, "notifier": "notify.phone", "snapshot": "image.den_snapshot"},
        "lights": {
            "occupancy": OCCUPANCY,
            "lights": {"entity_id": LAMP},
            "second_trigger": [DOOR],
            "look_s": 1,
        },
    }
    inputs["armed"] = {"armed": [ARMED], "off_when_armed": [PAUSE]}
    choosy = {"armed": [ARMED], "labels": ["animal"], "zones": ["yard"], "cool_down_s": 3600}
    inputs["choosy_notify"] = {"events": EVENT, "notifier": "notify.tablet", **choosy}
    inputs["plain_lights"] = {"occupancy": "binary_sensor.other", "lights": {"entity_id": LAMP}}
    return [
        {
            "alias": name,
            "use_blueprint": {"path": f"edgewatch/{name.rpartition('_')[2]}.yaml", "input": given},
        }
        for name, given in inputs.items()
    ]


class Proof:
    def __init__(self, hass, entry, broker, folder):
        self.hass, self.entry, self.broker, self.folder = hass, entry, broker, folder
        self.listener = broker.listen(daemon.ROOT)
        self.notifications, self.chosen = [], []
        hass.services.async_register(
            "notify", "tablet", lambda call: self.chosen.append(call.data["message"])
        )
        hass.services.async_register("notify", "phone", lambda call: self.notifications.append(call.data))

    def state(self, entity):
        return getattr(self.hass.states.get(entity), "state", None)

    def entities(self):
        return {
            name
            for name, entry in entity_registry.async_get(self.hass).entities.items()
            if entry.platform == "mqtt"
        }

    def removals(self):
        """How Home Assistant's log begins on each component that was sent with nothing but its platform."""
        sent = filter(None, self.listener.history(f"homeassistant/device/{daemon.DEVICE}/config"))
        return tuple(
            f"Removing {part['platform']} '{daemon.DEVICE} {name}', omitted"
            for text in sent
            for name, part in json.loads(text)["components"].items()
            if len(part) == 1
        )

    async def sees(self, what, condition):
        deadline = time.monotonic() + 120
        while not condition():
            assert time.monotonic() < deadline, (what, {name: self.state(name) for name in self.entities()})
            await asyncio.sleep(0.02)
        print(f"ok  {what}", flush=True)

    async def becomes(self, entity, state):
        await self.sees(f"{entity} is {state}", lambda: self.state(entity) == state)

    async def act(self, action, entity, **data):
        await self.hass.services.async_call(
            entity.split(".")[0], action, {"entity_id": entity, **data}, blocking=True
        )

    async def run(self):
        for blueprint in ("notify", "choosy_notify", "lights", "plain_lights", "armed"):
            await self.becomes(f"automation.{blueprint}", "on")
        await self.second_trigger()
        await self.sees(
            "Home Assistant is online", lambda: self.listener.last("homeassistant/status") == "online"
        )
        pictures = "mqtt.snapshots=true", "recording.enabled=true", "web.enabled=true"
        with daemon.run_daemon(self.folder, "simulated", self.broker.url, *pictures):
            await self.follows_the_room()
            await self.pauses_pictures()
            await self.drives_settings()
            await self.follows_zones()
            await self.chooses_what_to_tell()
            await self.ignores_delayed_events()
        await self.becomes(OCCUPANCY, "unavailable")
        await self.drives_the_head()
        await self.follows_a_household()
        await self.act("turn_off", ARMED)
        with daemon.run_daemon(self.folder, "simulated", self.broker.url):
            await self.sees(
                "a camera that was away learns of the disarming", lambda: self.state(PAUSE) == "on"
            )
            await self.sees(
                "without a model, its sensors vanish", lambda: not {ANIMAL, VEHICLE} & self.entities()
            )
            await self.sees("a deleted line's entity vanishes", lambda: CROSSING not in self.entities())
        await self.becomes(OCCUPANCY, "unavailable")
        with daemon.Running(self.folder, "forget", daemon.DEVICE, "--broker", self.broker.url):
            await self.sees("forget removes every entity", lambda: not self.entities())

    async def second_trigger(self):
        for state in ("off", "on"):
            self.hass.states.async_set(DOOR, state)
        await self.becomes(LAMP, "on")
        await self.becomes(LAMP, "off")

    async def follows_the_room(self):
        await self.becomes(OCCUPANCY, "on")
        await self.becomes(COUNT, "1")
        await self.becomes(LAMP, "on")
        await self.sees(
            "a notification has a picture",
            lambda: self.notifications and self.notifications[0]["data"]["image"],
        )
        assert self.notifications[0]["message"] == "Someone is in view", self.notifications
        clip = self.listener.events(event_type="occupancy_on")[0]["clip"]
        links = {self.notifications[0]["data"][key] for key in ("url", "clickAction")}
        assert links == {f"http://127.0.0.1:8470/?clip={clip}"}, links
        assert 10 < int(self.state("sensor.den_light_level")) < 90
        await self.sees("the snapshot arrives", lambda: self.state("image.den_snapshot") != "unknown")
        await self.sees("the frame rate is known", lambda: self.state("sensor.den_frame_rate") != "unknown")
        announced = self.listener.last_json("homeassistant/device/den/config")["components"]
        await self.sees(
            f"all {len(announced)} entities exist", lambda: len(self.entities()) == len(announced)
        )
        assert not [name for name in self.entities() if self.state(name) in (None, "unavailable")]

    async def pauses_pictures(self):
        await self.act("turn_off", ARMED)
        await self.becomes(PAUSE, "on")
        await self.becomes(SNAPSHOT, "unavailable")
        await self.act("turn_on", ARMED)
        await self.becomes(PAUSE, "off")
        await self.sees("the snapshot is back", lambda: self.state(SNAPSHOT) != "unavailable")

    async def drives_a_zone(self):
        switch, delay = "switch.den_kuche_tom_s_desk_detection", "number.den_kuche_tom_s_desk_clear_after"
        await self.becomes(switch, "on")
        await self.act("turn_off", switch)
        await self.becomes(switch, "off")
        registry = entity_registry.async_get(self.hass)
        assert (
            registry.async_get(delay).disabled
            and registry.async_get("select.den_kuche_tom_s_desk_mode").disabled
        )
        registry.async_update_entity(delay, disabled_by=None)
        # Home Assistant loads it half a minute later.
        await self.becomes(delay, "3.5")
        await self.act("set_value", delay, value=42.5)
        await self.becomes(delay, "42.5")
        assert self.state("number.den_clear_after") == "3.5"

    async def chooses_what_to_tell(self):
        async def happens(event_type, **more):
            self.listener.publish(
                "event", {"event_type": event_type, "zone": "yard", "delayed": False, **more}
            )
            await self.sees(
                event_type, lambda: self.hass.states.get(EVENT).attributes["event_type"] == event_type
            )
            await self.hass.async_block_till_done()

        await self.act("turn_off", ARMED)
        await happens("animal_on")
        await self.act("turn_on", ARMED)
        await happens("occupancy_on", tracks=[{"label": "person"}])
        await happens("vehicle_on")
        assert not self.chosen, self.chosen
        for event_type in ("animal_on", "animal_off", "animal_on"):
            await happens(event_type)
        assert self.chosen == ["An animal is in yard"], self.chosen

    async def drives_settings(self):
        await self.act("set_value", "number.den_clear_after", value=3.5)
        await self.becomes("number.den_clear_after", "3.5")
        assert self.listener.last_json("config")["occupancy"]["clear_after_s"] == 3.5
        await self.act("select_option", "select.den_method", option="sigma-delta")
        await self.becomes("select.den_method", "sigma-delta")
        await self.act("turn_off", "switch.den_detection")
        await self.becomes("switch.den_detection", "off")
        await self.becomes(OCCUPANCY, "unavailable")
        await self.becomes(COUNT, "unavailable")
        await self.becomes(LAMP, "off")
        await self.act("press", "button.den_relearn_the_empty_scene")
        await self.sees(
            "relearn is answered", lambda: '"ok": true' in (self.listener.last("command_result") or "")
        )

    async def follows_zones(self):
        self.listener.publish("config/set", {"zones": {ZONE: WHOLE_VIEW}})
        await self.becomes(ZONE_OCCUPANCY, "unavailable")
        await self.drives_a_zone()
        await self.hass.config_entries.async_unload(self.entry.entry_id)
        # The last will that a restart sends, and unloading does not.
        self.listener.client.publish("homeassistant/status", "offline")
        self.listener.publish("config/set", {"zones": {ZONE: None, "hall": WHOLE_VIEW}})
        await self.sees("a zone is renamed unseen", lambda: self.listener.last("zone/hall/occupancy"))
        await self.hass.config_entries.async_setup(self.entry.entry_id)
        await self.becomes("binary_sensor.den_hall_occupancy", "unavailable")
        await self.sees("its old entities vanish", lambda: ZONE_OCCUPANCY not in self.entities())
        self.listener.publish("config/set", {"zones": {"hall": None}})
        await self.sees(
            "entities vanish with their zone", lambda: not any("hall" in name for name in self.entities())
        )

    async def drives_the_head(self):
        head = "head.driver=simulated", "presets.door.view=[-20, 0]"
        with daemon.run_daemon(self.folder, "simulated", self.broker.url, *head):
            await self.becomes("sensor.den_head", "ok")
            await self.act("press", "button.den_look_at_door")
            await self.sees(
                "the head looks at a preset",
                lambda: abs((self.listener.last_json("status")["pose"] or {}).get("yaw_deg", 0) + 20) < 1,
            )
            await self.act("select_option", "select.den_head_mode", option="patrol")
            await self.becomes("select.den_head_mode", "patrol")
            await self.act("press", "button.den_stop_the_head")
            await self.becomes("select.den_head_mode", "still")
        await self.becomes(OCCUPANCY, "unavailable")

    async def follows_a_household(self):
        before = len(self.notifications)
        python = daemon.COMMAND.with_name("python")
        command = [python, "-m", "tests.support.household", self.broker.url, self.folder / "household"]
        with subprocess.Popen(command, stdin=subprocess.PIPE) as household:
            await self.becomes(ANIMAL, "on")
            await self.becomes(VEHICLE, "off")
            self.listener.publish("config/set", {"lines": {ZONE: {"points": [[0.3, 0], [0.3, 1]]}}})
            await self.becomes(CROSSING, "unknown")
            household.stdin.write(b"enter\n")
            household.stdin.flush()
            await self.becomes(COUNT, "2")
            await self.sees(
                "a line is crossed",
                lambda: self.hass.states.get(CROSSING).attributes["event_type"] == "crossing_in",
            )
            await self.sees("each arrival notifies", lambda: len(self.notifications) >= before + 2)
        told = [sent["message"] for sent in self.notifications[before:]]
        assert told == ["Someone is in view", "Someone else is in view"], told
        await self.becomes(COUNT, "unavailable")

    async def ignores_delayed_events(self):
        before = len(self.notifications)
        self.listener.publish("event", {"event_type": "occupancy_on", "zone": "all", "delayed": True})
        self.listener.publish("event", {"event_type": "tamper_on", "reason": "covered", "delayed": False})
        await self.sees("only the timely event notifies", lambda: len(self.notifications) > before)
        assert [sent["message"] for sent in self.notifications[before:]] == ["The camera cannot see: covered"]
        assert not self.notifications[-1]["data"], "an older picture was attached"
        assert self.chosen[-1] == "The camera cannot see: covered", "tampering knows no cool-down"


async def main(folder):
    complaints = Complaints()
    logging.basicConfig(level=logging.WARNING, handlers=[complaints, logging.StreamHandler()])
    with Broker(folder) as broker:
        hass, entry = await start_home_assistant(folder, broker.port)
        try:
            await (proof := Proof(hass, entry, broker, folder)).run()
        finally:
            await hass.async_stop(force=True)
    # It warns of a removal even if that was asked for in the way that its docs give.
    asked = proof.removals()
    unexpected = [text for text in complaints.messages if not text.startswith(asked)]
    assert not unexpected, unexpected
    print("Home Assistant logged no complaint, but for the removals that were asked for")


if __name__ == "__main__":
    daemon.COMMAND = Path(sys.argv[1])
    with tempfile.TemporaryDirectory() as scratch:
        asyncio.run(main(Path(scratch)))
