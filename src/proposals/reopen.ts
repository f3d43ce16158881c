export { openReopenForm } from "../work/steer.ts";
