// Each module looks after one part of the page, and redraws it when the store changes.

import "./areas.js";
import "./clips.js";
import "./events.js";
import "./gestures.js";
import "./overlay.js";
import "./status.js";
import "./tabs.js";
import "./timeline.js";
import "./tuning.js";
import { connect } from "./live.js";
import { show, wanted } from "./stage.js";

connect(wanted, show);
