package io.tideline.server.kafka.translate;

import java.util.HashSet;
import java.util.Set;
import java.util.function.Function;

/** Finds the items that a request names more than once. */
public final class Duplicates {
    private Duplicates() {}

    /** The keys that more than one item has. */
    public static <T, K> Set<K> among(Iterable<T> items, Function<T, K> keyOf) {
        Set<K> seen = new HashSet<>();
        Set<K> repeated = new HashSet<>();
        for (T item : items) {
            K key = keyOf.apply(item);
            if (!seen.add(key)) {
                repeated.add(key);
            }
        }
        return repeated;
    }
}
