// bundle.rs adds this module.

/** The rules of src/journal/masking, one a line. */
export const maskingRules: string;
