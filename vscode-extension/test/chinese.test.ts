// The editor's language reaches the titles, the messages and the server.

import { editorSuite } from "./harness/suite";

const { editorTest } = editorSuite({ locale: "zh-cn" });

editorTest("everything speaks Chinese", { open: "flow.yaml" }, async (w) => {
  await w.sees(w.status, /4 个对象/);
  await w.replace("stage.succeeded", "stage.succeded");
  await w.hover("stage.succeded", /[一-龥].*unknown-event/s);
  await w.titleButton("打开 Flow 预览").click();
  await w.view.getByLabel("放大").waitFor();

  await w.closeEverything();
  await w.open("runs/monday.yaml");
  await w.lens(/Preflight/).click();
  await w.sees(w.view.locator("main"), /确认计划无误后/);
  await w.button("锁定").waitFor();
});
