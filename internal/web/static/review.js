import "./current.js";
import "./document.js";
import "./editor.js";
import "./help.js";
import "./keys.js";
import "./list.js";
import "./live.js";
import "./submit.js";
