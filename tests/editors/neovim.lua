-- Run by test_neovim.py, in a copy of the test project. Any error makes Neovim exit with status 1.

local TIMEOUT = 60000

local function wait(what, condition)
  assert(vim.wait(TIMEOUT, condition, 20), "timed out waiting for " .. what)
end

local function same(actual, expected)
  assert(vim.deep_equal(actual, expected), vim.inspect(actual) .. " is not " .. vim.inspect(expected))
end

local function edit(file)
  vim.cmd.edit(file)
  wait("the server to attach", function()
    return #vim.lsp.get_clients({ bufnr = 0, name = "huoban" }) == 1
  end)
  return vim.lsp.get_clients({ bufnr = 0 })[1]
end

local function go_to(text)
  vim.fn.cursor(1, 1)
  assert(vim.fn.search("\\V" .. text) > 0, text .. " is not in the buffer")
end

local function ask(client, method)
  local params = vim.lsp.util.make_position_params(0, client.offset_encoding)
  local answer = assert(client:request_sync(method, params, TIMEOUT))
  return assert(answer.result, method .. " gave " .. vim.inspect(answer))
end

local function errors()
  return vim.diagnostic.get(0, { severity = vim.diagnostic.severity.ERROR })
end

-- A mistake after Chinese text and an emoji: Neovim counts columns in bytes.
edit("flow.yaml")
local handler = '    - {requires: {role: reader, capability: example.dev/proofreading}, '
  .. 'timeoutSeconds: 10, retry: {maxAttempts: 1}, delivery: bestEffort, id: "通知😀", on: stage.succeded}'
go_to("- id: tell-reader")
vim.api.nvim_buf_set_lines(0, vim.fn.line(".") - 1, -1, true, { handler })
local finding
wait("unknown-event", function()
  finding = vim.iter(errors()):find(function(found)
    return found.code == "unknown-event"
  end)
  return finding ~= nil
end)
same(handler:sub(finding.col + 1, finding.end_col), "stage.succeded")

go_to("succeded")
vim.lsp.buf.code_action({
  apply = true,
  filter = function(action)
    return action.kind == "quickfix" and action.title:find("stage.succeeded", 1, true) ~= nil
  end,
})
wait("the quick fix", function()
  return vim.api.nvim_get_current_line() == handler:gsub("succeded", "succeeded")
end)
vim.cmd("edit!")

go_to("Flow")
assert(ask(edit("flow.yaml"), "textDocument/hover").contents.value:find("版式"))

local client = edit("runs/monday.yaml")
go_to("typo-finder")
local completion = ask(client, "textDocument/completion")
local labels = vim.tbl_map(function(item)
  return item.label
end, completion.items or completion)
same(labels, { "typo-finder" })

local definition = ask(client, "textDocument/definition")
definition = definition[1] or definition
same(vim.fs.basename(definition.targetUri or definition.uri), "typo-finder.yaml")

-- Neovim watches no files here, so the server must notice by itself that a closed one has changed.
vim.cmd("%bwipeout!")
client = edit("providers/typo-finder.yaml")
local before = vim.list_extend({ "# Written by another program." }, vim.fn.readfile("runs/monday.yaml"))
vim.fn.writefile(before, "runs/monday.yaml")
go_to("typo-finder")
local rename = vim.lsp.util.make_position_params(0, client.offset_encoding)
rename.newName = "proofreader"
local renamed = assert(client:request_sync("textDocument/rename", rename, TIMEOUT))
vim.lsp.util.apply_workspace_edit(renamed.result, client.offset_encoding)
vim.cmd("silent wall")
local expected = vim.tbl_map(function(line)
  return (line:gsub("typo%-finder", "proofreader"))
end, before)
assert(not vim.deep_equal(expected, before), "the Run does not name the Skill")
same(vim.fn.readfile("runs/monday.yaml"), expected)
client = edit("runs/monday.yaml")

-- Two quick clicks lock once, though Neovim reports a change only some time after it applies it.
local lock = { title = "", command = "huoban.lockRun", arguments = { vim.uri_from_bufnr(0) } }
client:exec_cmd(lock, { bufnr = 0 })
client:exec_cmd(lock, { bufnr = 0 })
wait("the lock", function()
  return vim.iter(ask(client, "textDocument/codeLens")):any(function(found)
    return found.command.title == "Preflight: ready"
  end)
end)
same(#vim.fn.matchbufline("%", "snapshot:", 1, "$"), 1)
vim.cmd("silent write")

-- The lens works without any code of ours in the editor: the server shows the details itself.
local run = vim.api.nvim_get_current_buf()
local lens = vim.iter(ask(client, "textDocument/codeLens")):find(function(found)
  return found.command.title:find("Preflight") ~= nil
end)
client:exec_cmd(assert(lens, "the Run has no lens").command, { bufnr = run })
wait("the Preflight details", function()
  return vim.api.nvim_get_current_buf() ~= run
end)
assert(vim.fn.search("monday") > 0, "the details do not name the Run")
