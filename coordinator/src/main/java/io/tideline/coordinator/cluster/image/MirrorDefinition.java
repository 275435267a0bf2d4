package io.tideline.coordinator.cluster.image;

import io.tideline.model.Address;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;

/**
 * A mirror: what it copies, and from where.
 *
 * @param clientSettings those of a client of the source. They hold secrets.
 * @param topics a regular expression for the names of the topics to copy, or empty for all
 * @param bytesPerSecond the most that each broker copies
 * @param promoted whether the mirror as a whole has been promoted, after which it only watches the source
 */
public record MirrorDefinition(
        String name,
        List<Address> bootstrap,
        Map<String, String> clientSettings,
        String sourceClusterId,
        String topics,
        OptionalLong bytesPerSecond,
        boolean promoted) {
    public MirrorDefinition {
        bootstrap = List.copyOf(bootstrap);
        clientSettings = Map.copyOf(clientSettings);
    }

    public MirrorDefinition asPromoted() {
        return new MirrorDefinition(name, bootstrap, clientSettings, sourceClusterId, topics, bytesPerSecond, true);
    }

    /** The name alone, because the settings hold secrets. */
    @Override
    public String toString() {
        return "mirror '" + name + "'";
    }
}
