package io.tideline.client;

import io.tideline.v1.MirrorSpec;
import java.util.Map;
import java.util.OptionalLong;
import java.util.stream.Stream;

/** What a mirror is to copy, and from where. Each {@code with} method returns a copy. */
public final class NewMirror {
    private final MirrorSpec spec;
    private final OptionalLong bytesPerSecond;

    private NewMirror(MirrorSpec.Builder spec, OptionalLong bytesPerSecond) {
        this.spec = spec.build();
        this.bytesPerSecond = bytesPerSecond;
    }

    /**
     * A mirror of every topic but the internal ones.
     *
     * @param bootstrapServers the addresses at which some of the source's brokers speak Kafka's protocol, with commas between
     */
    public static NewMirror from(String bootstrapServers) {
        return new NewMirror(
                MirrorSpec.newBuilder()
                        .addAllBootstrap(Stream.of(bootstrapServers.split(","))
                                .map(String::strip)
                                .toList()),
                OptionalLong.empty());
    }

    /**
     * The security settings of a Kafka client of the source. The brokers open no file that they name, so give keys and
     * certificates as text, in {@code ssl.truststore.certificates} and the like.
     */
    public NewMirror withClientSettings(Map<String, String> settings) {
        return new NewMirror(spec.toBuilder().clearClientSettings().putAllClientSettings(settings), bytesPerSecond);
    }

    /** @param regex what the whole of a topic's name must match */
    public NewMirror withTopics(String regex) {
        return new NewMirror(spec.toBuilder().setTopics(regex), bytesPerSecond);
    }

    /** Limits what each broker copies. */
    public NewMirror withThrottle(long bytesPerSecond) {
        return new NewMirror(spec.toBuilder(), OptionalLong.of(bytesPerSecond));
    }

    MirrorSpec spec() {
        return spec;
    }

    OptionalLong bytesPerSecond() {
        return bytesPerSecond;
    }
}
