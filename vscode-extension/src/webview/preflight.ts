// The page of the Preflight view.

import { start } from "./page";

start();
