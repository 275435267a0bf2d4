package io.tideline.chaos.history;

/**
 * A property that a chaos run checks.
 *
 * @param name the name of its violation, as scripts see it
 * @param promise the property, as a sentence
 */
public record Check(String name, String promise) {
    public static final Check DIVERGED = new Check("diverged", "All replicas hold the same batches on disk");
    public static final Check NO_CONVERGENCE =
            new Check("no-convergence", "Once healed, the cluster is whole and serves reads and writes");
    public static final Check DIED = new Check("died", "No process exits by itself");
}
