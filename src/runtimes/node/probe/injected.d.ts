// The data that bundle.rs takes from the Rust side and adds as a module.

/** The rules of src/journal/masking, one a line. */
export const maskingRules: string;
/** The names of all launchers, from src/runtimes/launchers.rs. */
export const launchers: string[];
/** Those of them that are Node's tools, such as `npm`. */
export const tools: string[];
