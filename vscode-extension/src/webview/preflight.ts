// The page of the Preflight view.

import { editor, start } from "./page";

start((subject) => {
  // The blockers are at the top. The editor keeps this state while the page is hidden.
  if (subject !== editor.getState()) window.scrollTo(0, 0);
  editor.setState(subject);
});
