// bundle.rs adds this module.

/** All launchers, from src/runtimes/launchers.rs. */
export const launchers: string[];
/** Those of them that are Node's tools, such as `npm`. */
export const tools: string[];
/** The packages that send telemetry. One that ends in `/` stands for all below it. */
export const telemetry: string[];
