package lastgasp.agent;

/** Where in a method a thread is, as its bytecode shows. A later value outweighs an earlier one. */
enum Place {
    /** In code that comes to an end by itself. */
    STRAIGHT,
    /** In a loop that takes from a queue, and busy with what it took. */
    CONSUMER,
    /** In a loop that runs until it is stopped, in a sleep for ever or before an exit, or in code that is unknown. */
    BACKGROUND
}
