import { posix } from "node:path";

const LONGEST_PATH = 300;

/** Without a folder, only these endings tell a file from `user.name` or `example.com`. */
const FILE_ENDING =
  /\.(?:[cm]?[jt]sx?|jsonc?|ya?ml|toml|ini|cfg|conf|xml|mdx?|rst|txt|csv|lock|html?|s?css|less|vue|svelte|astro|py|rb|go|mod|rs|java|kts?|swift|php|c|h|cc|cpp|hpp|cs|exs?|sh|sql|prisma|graphql|proto|tf|gradle|svg|png|jpe?g|pem)$/i;
const WELL_KNOWN_FILE =
  /^(?:Dockerfile|Makefile|Gemfile|Procfile|\.env(?:\.\w+)?|\.(?:git|docker)ignore|\.\w+rc)$/;
const USUAL_FOLDER =
  /^(?:\.\.?|\.\w+|src|lib|apps?|packages|tests?|spec|docs|db|config|scripts|cmd|internal|pkg|public|components|migrations)\//;
const LIBRARY =
  /^(?:node|next|nuxt|vue|react|express|nest|three|d3|chart|moment|ember|angular|backbone|alpine|day|p5)\.js$/i;
const HOST =
  /^(?:localhost|\d{1,3}(?:\.\d{1,3}){3}|(?:[\w-]+\.)+(?:com|org|net|io|dev|app|ai|co|de|uk|eu|gov|edu|test|example))(?::\d+)?\//i;
const NOT_A_PATH = /:\/\/|^(?:www\.|mailto:|@|-|\$)|[=<>"|]|^[^/]*@/;
const PATHS_HEADING = /^[\s#*_>-]*(?:verified |affected )?(?:paths?|files?)[*_]*(?::|\s*$)/i;
const OTHER_HEADING = /^\s*(?:#|[*_]*[A-Z][a-z]+(?: \w+){0,2}[*_]*:)/;

/** The distinct paths that a proposal names, without line numbers, in order of appearance. */
export function pathsIn(text: string): string[] {
  const paths = new Set<string>();
  let listsPaths = false;
  for (const line of text.split("\n")) {
    listsPaths =
      PATHS_HEADING.test(line.slice(0, 60)) || (listsPaths && !OTHER_HEADING.test(line.slice(0, 60)));
    for (const [index, part] of line.split("`").entries()) {
      const isCode = index % 2 === 1;
      const isDeclared = listsPaths && isCode;
      for (const word of isDeclared && !/[,;]/.test(part) ? [part] : wordsOf(part)) {
        const path = word.length <= LONGEST_PATH ? tidy(word) : "";
        if (isPath(path, isCode, isDeclared)) paths.add(posix.normalize(path));
      }
    }
  }
  // "cart.ts" next to "src/cart.ts" is the same file, called by its short name.
  const shortNames = new Set(
    [...paths].filter((path) => path.includes("/")).map((path) => posix.basename(path)),
  );
  return [...paths].filter((path) => !shortNames.has(path));
}

function wordsOf(text: string): string[] {
  return text.replaceAll("](", "] (").split(/[\s,;“”‘’—，。、]+/);
}

function tidy(word: string): string {
  let path = word.trim().replaceAll("\\", "/");
  for (let before = ""; path !== before; ) {
    before = path;
    path = path
      .replace(/^(?:["'<]|\*\*?(?![/.*]))|(?:["'>.:!?…]|'s|(?<![/.*])\*\*?)$/g, "")
      .replace(/(?::\d+(?:[-–:]\d+)?|#L\d+(?:-L?\d+)?)$/, "")
      .replace(/^_(.*)_$|^\((.*)\)$|^\[(.*)\]$/, "$1$2$3");
    // Brackets within a path, as in app/(shop)/[id]/page.tsx, come in pairs.
    if (/^[([][^)\]]*$/.test(path)) path = path.slice(1);
    if (/[)\]]$/.test(path) && path.split(/[)\]]/).length > path.split(/[([]/).length)
      path = path.slice(0, -1);
  }
  return path;
}

function isPath(word: string, isCode: boolean, isDeclared: boolean): boolean {
  if (!/\p{L}/u.test(word) || /\p{Cc}|\(\)/u.test(word) || NOT_A_PATH.test(word) || HOST.test(word))
    return false;
  const parts = word.split("/");
  const name = parts.at(-1) ?? "";
  const isFile = WELL_KNOWN_FILE.test(name) || (FILE_ENDING.test(name) && name.lastIndexOf(".") > 0);
  if (parts.length === 1) {
    // In prose, a capital marks a product such as Node.js.
    return isFile && (isDeclared || !(LIBRARY.test(word) || (!isCode && /^[A-Z]\w*\.js$/.test(word))));
  }
  // "Node.js/Next.js" and "package.json/yarn.lock" are alternatives.
  if (!isDeclared && (LIBRARY.test(name) || FILE_ENDING.test(parts[0] ?? "")) && !USUAL_FOLDER.test(word))
    return false;
  if (isFile) return true;
  // Without a file's ending, "/api/users" is a route.
  if (word.startsWith("/")) return false;
  return (
    isDeclared || USUAL_FOLDER.test(word) || (isCode && name === "") || /^[\w-]{2,}\.[a-z]{2,8}$/.test(name)
  );
}
