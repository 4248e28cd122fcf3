// The daemon's reasons and refusals, in a householder's words. Events and `analyze` keep the daemon's own.

import { KINDS, capital, settingName } from "./words.js";

const REASONS = {
  "something moved in": "Something moved in",
  "something was put there": "Something was put there",
  "something new was there when the camera looked again": "Something new was there when the camera turned back",
  "still there after a restart": "Still there after a restart",
  "someone else came in": "Someone else came in",
  "someone left": "Someone left",
  "someone went in": "Someone went in",
  "someone went out": "Someone went out",
  "an occupant moved": "Someone moved",
  "nothing has moved": "Nothing has moved for a while",
  "the occupant left": "Whoever was there has left",
  "it stopped moving": "It stopped moving",
  "smaller than min_size": "Too small to count. To include it, lower Min size",
  "larger than max_size": "Too large to count. To include it, raise Max size",
  "gone before confirm_after_s": "Gone too soon to count. To include it, shorten Confirm after",
  "out of view for longer than out_of_view_s": "The camera looked elsewhere for too long",
  "still for longer than still_limit_s": "Did not move at all for too long. To wait longer, raise Still limit",
  "too faint for this sensitivity": "Too faint to count. To include it, raise Sensitivity",
  "moved, but hardly differs from what is behind it": "Something moved, but it was too faint or too far off to make out",
  "too small to be sure of": "Too small to be sure of",
  "the ghost of something that has gone": "Only the empty place where something used to be",
  "left behind by someone": "A thing that someone left or moved",
  "changed without moving": "Something changed, but nothing moved",
  "moved without getting anywhere, as a fan or an insect does": "Moved on the spot, like a fan or an insect",
  "restless background, such as leaves, water or a screen": "Something that always moves, like leaves, water or a screen",
  "blurred like a beam of light, or an insect at the lens": "A blur, like a beam of light or an insect on the lens",
  "a part of the scene that stirred": "Something that belongs here stirred, like a curtain",
  "too thin to be a body": "Too thin to be a person or an animal",
  "an edge that shifted as the camera turned": "Only the camera's own movement",
  "not a person": "Not a person",
  "not among the labels": "Not the kind of visitor that this zone counts",
  "someone was recognised who was there already": "Someone who was already there was recognised as a person",
  "an animal was recognised": "An animal was seen",
  "the animal left": "The animal has left",
  "a vehicle was recognised": "A vehicle was seen",
  "the vehicle left": "The vehicle has left",
  "only a change of light": "Only the light changed",
  "the light was switched": "A light went on or off",
  "rain or snow": "Rain or snow",
  "a sudden change, passed over in case the frame was damaged": "The whole picture changed for an instant",
  "part of the frame was lost on its way": "A picture arrived damaged",
  "too dark to see": "Too dark to see",
  "the lens is covered or out of focus": "The lens is covered or out of focus",
  "the lens is blinded by light": "A bright light is shining into the lens",
  "the picture is clear again": "The picture is clear again",
  "back in view": "The camera looks this way again",
  "the camera looks elsewhere": "The camera is looking elsewhere",
  "the camera knows where it points": "The camera knows where it is looking",
  "the picture matches no ground seen before": "The camera does not recognise what it sees",
  "started afresh in an unknown place, so the zones may be wrong": "The camera was moved, so the zones may be in the wrong place",
  "detection was switched off": "Detection was switched off",
  "the zone was switched off": "The zone was switched off",
  "the scene was learned anew": "The empty scene was learned again",
  "cleared by a command": "Cleared by hand or by an automation",
  "detection started again": "Detection started again",
  "the camera is lost": "The camera sends no picture",
  "the camera is back": "The camera sends pictures again",
  "pictures arrive again": "The camera sends pictures again",
};

// A setting's key, as the daemon writes it. A name with more than letters in it is in quotes.
const KEY = /\b(?:occupancy|detector|pictures|recording|head|zones|lines|ignore|privacy|presets)(?:\.(?:"[^"]*"|[\w-]+))+/g;
const REFUSALS = [
  [/^\w+\.(?:"[^]*"|[\w-]+): ((?:the|a) name [^]*)/, (_, rest) => rest],
  [/^.*\.min_size: is above .* \((.*)\),.*/, (_, most) => `Min size must not be above Max size (${most}), or nothing could count.`],
  [/^.*\.polygon: encloses nothing.*/, () => "That shape has nothing inside it. Draw it wider."],
  [/^.*\.points: has no length.*/, () => "The two ends of a line must be apart."],
  [/^(\w+): may have at most (\d+) items/, (_, kind, most) => `There can be at most ${most} ${KINDS[kind] ?? "preset"}s.`],
  [/^corners: .*at most (\d+) items.*/, (_, most) => `A shape can have at most ${most} corners.`],
  [/^pictures\.paused: .*/, () => "Pictures are paused in the camera's settings file, and only that can bring them back."],
  [/^too many requests.*/, () => "That was too much at once. Try again in a moment."],
  [/recording\.max_mb/, () => "the space set aside for clips"],
];

export function refusalWords(text) {
  const [pattern, words] = REFUSALS.find(([one]) => one.test(text)) ?? [];
  if (pattern) return capital(text.replace(pattern, words));
  return capital(text.replace(KEY, settingName).replace(/^([\w ]+): (?=must|is|needs) ?/, "$1 "));
}

// Why a camera or a head has failed is in the words of whatever reported it.
export const reasonWords = (reason) => (Object.hasOwn(REASONS, reason) ? REASONS[reason] : reason);
