// Writes a command for a terminal. Which shell reads it is a guess, so its words stay text in all.

export type Shell = "posix" | "powershell" | "cmd";

const PLAIN = /^[\w./-]+$/;
// A terminal acts on these before any shell sees them.
const CONTROL = /[\p{Cc}\u2028\u2029]/u;
// On Windows, one shell or another acts on each of these between double quotes.
const ACTIVE_ON_WINDOWS = /["%$`!“”„]/;

/** `name` is a shell's path, or the title of its terminal. */
export function shellNamed(name: string): Shell | undefined {
  const program = /([^/\\]*?)(\.exe)?$/i.exec(name)?.[1]?.toLowerCase() ?? "";
  if (/^(pwsh|powershell|windows powershell)$/.test(program)) return "powershell";
  if (/^(cmd|command prompt)$/.test(program)) return "cmd";
  return /^((git )?ba|da|z|k|fi|t?c|a)?sh$/.test(program) ? "posix" : undefined;
}

/** The line that runs `words` in `folder`. Nothing if some word cannot be typed safely. */
export function commandLine(
  folder: string,
  words: string[],
  shell: Shell,
  onWindows: boolean,
): string | undefined {
  const all = [folder, ...words];
  if (all.some((word) => CONTROL.test(word) || (onWindows && ACTIVE_ON_WINDOWS.test(word)))) {
    return undefined;
  }
  const quote = onWindows ? inDoubleQuotes : inSingleQuotes;
  const [place, command] = [quote(folder), words.map(quote).join(" ")];
  switch (shell) {
    case "posix":
      return `cd ${place} && ${command}`;
    case "cmd":
      return `cd /d ${place} && ${command}`;
    case "powershell":
      return `Set-Location -LiteralPath ${place}; if ($?) { & ${command} }`;
  }
}

/** With forward slashes, which Windows takes too, no backslash can escape the closing quote. */
function inDoubleQuotes(word: string): string {
  return /^[\w-]+$/.test(word) ? word : `"${word.replaceAll("\\", "/")}"`;
}

/** Leaves the quotes for what fish, csh or PowerShell would act on between them. */
function inSingleQuotes(word: string): string {
  if (PLAIN.test(word)) return word;
  const escaped = word.replace(/['‘’‚‛\\!]/g, (character) =>
    "\\!".includes(character) ? `'\\${character}'` : `'"${character}"'`,
  );
  return `'${escaped}'`;
}
