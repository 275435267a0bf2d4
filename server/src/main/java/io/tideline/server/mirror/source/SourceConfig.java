package io.tideline.server.mirror.source;

import com.google.common.collect.Maps;
import com.google.common.collect.Sets;
import io.tideline.model.Address;
import io.tideline.model.ApiException;
import io.tideline.security.Credentials;
import io.tideline.security.SecurityProtocol;
import io.tideline.security.TlsFiles;
import io.tideline.settings.SettingException;
import io.tideline.settings.SettingSet;
import io.tideline.v1.ErrorCode;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Where a source is, and how to log in to it. It is self-contained: it names no file, class or URL, so a broker that is
 * given one reads nothing of its own machine. {@link SourceConfigFile} makes one from a file of Kafka's tools.
 *
 * @param settings they hold secrets
 */
public record SourceConfig(List<Address> bootstrap, Map<String, String> settings) {
    static final String PROTOCOL = "security.protocol";
    static final String MECHANISM = "sasl.mechanism";
    static final String USER = "sasl.username";
    static final String PASSWORD = "sasl.password";

    private static final List<String> MECHANISMS = List.of("PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512");
    private static final Set<String> NAMES =
            Sets.union(Set.of(PROTOCOL, MECHANISM, USER, PASSWORD), TlsFiles.INLINE_NAMES);
    private static final SettingSet TLS = new SettingSet("TLS", TlsFiles.SETTINGS);
    private static final int MAX_ADDRESSES = 100;
    /** Enough for a trust store with every public authority, and less than a znode holds. */
    private static final int MAX_CHARACTERS = 400_000;

    /** @throws ApiException with {@code INVALID_SETTING}, whose message quotes no secret */
    public SourceConfig {
        bootstrap = List.copyOf(bootstrap);
        settings = Map.copyOf(settings);
        require(
                !bootstrap.isEmpty() && bootstrap.size() <= MAX_ADDRESSES,
                "A source needs 1 to " + MAX_ADDRESSES + " addresses.");
        for (Address address : bootstrap) {
            require(
                    !address.host().isEmpty() && address.host().length() <= 255 && address.port() > 0,
                    "A source's address needs a host and a port.");
        }
        for (String name : settings.keySet()) {
            require(NAMES.contains(name), "A broker does not take the setting %.80s for a source.".formatted(name));
        }
        require(
                settings.values().stream().mapToLong(String::length).sum() <= MAX_CHARACTERS,
                "The source's settings are too large. Trust only the authorities that its brokers need.");
        if (protocolOf(settings).usesPasswords()) {
            require(
                    MECHANISMS.contains(settings.getOrDefault(MECHANISM, "")),
                    "A mirror logs in with PLAIN, SCRAM-SHA-256 or SCRAM-SHA-512. Set sasl.mechanism to one of them.");
            require(
                    !settings.getOrDefault(USER, "").isEmpty()
                            && !settings.getOrDefault(PASSWORD, "").isEmpty(),
                    "The source's login needs a username and a password. Set them in sasl.jaas.config.");
        }
        tlsOf(settings);
    }

    public SecurityProtocol protocol() {
        return protocolOf(settings);
    }

    public String mechanism() {
        return settings.getOrDefault(MECHANISM, "");
    }

    public Optional<Credentials> login() {
        return protocol().usesPasswords()
                ? Optional.of(new Credentials(settings.getOrDefault(USER, ""), settings.getOrDefault(PASSWORD, "")))
                : Optional.empty();
    }

    public Optional<TlsFiles> tls() {
        return protocol().usesTls() ? Optional.of(tlsOf(settings)) : Optional.empty();
    }

    /** The addresses alone, because the settings hold secrets. */
    @Override
    public String toString() {
        return bootstrap.stream().map(Address::toString).collect(Collectors.joining(","));
    }

    static SecurityProtocol protocolOf(Map<String, String> settings) {
        String text = settings.getOrDefault(PROTOCOL, "PLAINTEXT");
        return Stream.of(SecurityProtocol.values())
                .filter(protocol -> protocol.name().equalsIgnoreCase(text))
                .findFirst()
                .orElseThrow(() -> invalid(
                        "security.protocol must be PLAINTEXT, SSL, SASL_PLAINTEXT or SASL_SSL, without quotes."));
    }

    static TlsFiles tlsOf(Map<String, String> settings) {
        try {
            return TlsFiles.from(TLS.parse(Maps.filterKeys(settings, TLS::has)));
        } catch (SettingException e) {
            throw invalid(String.valueOf(e.getMessage()));
        }
    }

    static void require(boolean condition, String otherwise) {
        if (!condition) {
            throw invalid(otherwise);
        }
    }

    static ApiException invalid(String message) {
        return new ApiException(ErrorCode.INVALID_SETTING, message);
    }
}
