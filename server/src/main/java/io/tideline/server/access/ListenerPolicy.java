package io.tideline.server.access;

import io.netty.handler.ssl.ClientAuth;
import io.tideline.security.JaasLine;
import io.tideline.security.ScramMechanism;
import io.tideline.security.SecurityProtocol;
import io.tideline.security.TlsFiles;
import io.tideline.settings.Setting;
import io.tideline.settings.SettingException;
import io.tideline.settings.Settings;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The security settings of one listener: the broker's, overridden by those under {@code listener.name.NAME.}. */
public final class ListenerPolicy {
    public static final String PLAIN = "PLAIN";
    public static final Pattern PREFIX = Pattern.compile("listener\\.name\\.([a-z0-9_-]+)\\.");

    private static final String JAAS_USER = "user_";
    private static final List<SecurityProtocol> PROTOCOLS = List.of(SecurityProtocol.values());
    private static final List<String> SCRAM =
            Stream.of(ScramMechanism.values()).map(ScramMechanism::saslName).toList();
    private static final List<String> ALL_MECHANISMS =
            Stream.concat(SCRAM.stream(), Stream.of(PLAIN)).toList();

    /** A file may name these, of which the first is Kafka's default, as long as no listener would offer them. */
    public static final List<String> UNSUPPORTED_MECHANISMS = List.of("GSSAPI", "OAUTHBEARER");

    public static final Setting<SecurityProtocol> PROTOCOL = Setting.oneOf("security.protocol", PROTOCOLS)
            .orElse(SecurityProtocol.PLAINTEXT)
            .doc("The security protocol of the listeners: `PLAINTEXT`, `SSL`, `SASL_SSL` or, for Kafka listeners "
                    + "and between brokers, `SASL_PLAINTEXT`. A listener that is named after a protocol uses that "
                    + "protocol. See "
                    + "[security.md](security.md).");
    public static final Setting<List<Map.Entry<String, SecurityProtocol>>> PROTOCOL_MAP = Setting.list(
                    "listener.security.protocol.map", ListenerPolicy::parseMapping)
            .doc("The security protocol of each listener that does not use `security.protocol`, as a "
                    + "comma-separated list of `NAME:PROTOCOL`.");
    public static final Setting<String> CLIENT_AUTH = Setting.oneOf(
                    "ssl.client.auth", List.of("none", "requested", "required"))
            .orElse("none")
            .doc("Whether TLS clients are asked for a certificate: `none`, `requested` or `required`.");
    private static final Setting<PrincipalMapping> PRINCIPALS = Setting.of(
                    "ssl.principal.mapping.rules", PrincipalMapping::parse)
            .orElse("DEFAULT")
            .doc("How a certificate's subject becomes a user's name, as in `RULE:^CN=(.*?),.*$/$1/L,DEFAULT`. A "
                    + "subject that no rule matches is refused.");
    public static final Setting<List<String>> MECHANISMS = Setting.of(
                    "sasl.enabled.mechanisms", text -> Setting.itemsOf(text, ListenerPolicy::parseMechanism))
            .doc("Any of `SCRAM-SHA-256`, `SCRAM-SHA-512` and `PLAIN`. The default is all three with TLS, and the "
                    + "first two without.");
    public static final Setting<Map<String, String>> PLAIN_USERS = Setting.of(
                    "sasl.jaas.config", ListenerPolicy::parseUsers)
            .secret()
            .doc("A line for Kafka's `PlainLoginModule`, whose `user_NAME=\"password\"` options are the users of "
                    + "`PLAIN`. Without any, `PLAIN` takes the passwords of the stored users.");

    /** The settings that a listener can override. */
    public static final List<Setting<?>> OVERRIDABLE = Stream.concat(
                    Stream.of(CLIENT_AUTH, PRINCIPALS, MECHANISMS, PLAIN_USERS), TlsFiles.SETTINGS.stream())
            .toList();

    /**
     * The passwords that a login may match.
     *
     * @param inFile those of {@code sasl.jaas.config}, by user
     * @param stored whether those of the users in ZooKeeper count too
     */
    public record Passwords(Map<String, String> inFile, boolean stored) {
        @Override
        public String toString() {
            return inFile.keySet() + (stored ? " and the stored users" : "");
        }
    }

    private final SecurityProtocol protocol;
    private final ClientAuth clientAuth;
    private final Optional<TlsFiles> tls;
    private final PrincipalMapping principals;
    private final Optional<List<String>> chosenMechanisms;
    private final Map<String, String> plainUsers;

    /** @throws SettingException if the listener's TLS settings contradict each other */
    public ListenerPolicy(Settings broker, String listener) {
        Settings settings = broker.overriddenBy(prefixOf(listener));
        this.protocol = statedProtocolOf(settings, listener).orElseGet(() -> settings.get(PROTOCOL));
        this.tls = protocol.usesTls() ? Optional.of(TlsFiles.from(settings)) : Optional.empty();
        this.clientAuth = switch (protocol.usesTls() ? settings.get(CLIENT_AUTH) : "none") {
            case "required" -> ClientAuth.REQUIRE;
            case "requested" -> ClientAuth.OPTIONAL;
            default -> ClientAuth.NONE;
        };
        this.principals = settings.get(PRINCIPALS);
        this.chosenMechanisms = settings.given(MECHANISMS);
        this.plainUsers = settings.given(PLAIN_USERS).orElse(Map.of());
    }

    public static String prefixOf(String listener) {
        return "listener.name." + listener.toLowerCase(Locale.ROOT) + ".";
    }

    /** The protocol that the map gives the listener, or else the one that it is named after. */
    public static Optional<SecurityProtocol> statedProtocolOf(Settings settings, String listener) {
        return settings.given(PROTOCOL_MAP).orElse(List.of()).stream()
                .filter(mapping -> mapping.getKey().equals(listener))
                .map(Map.Entry::getValue)
                .reduce((earlier, later) -> later)
                .or(() -> PROTOCOLS.stream()
                        .filter(protocol -> protocol.name().equals(listener))
                        .findFirst());
    }

    public SecurityProtocol protocol() {
        return protocol;
    }

    public ClientAuth clientAuth() {
        return clientAuth;
    }

    /** Absent if the listener has no TLS. */
    public Optional<TlsFiles> tls() {
        return tls;
    }

    public PrincipalMapping principals() {
        return principals;
    }

    /** Whether the listener requires a password or a certificate of every client. */
    public boolean authenticates() {
        return protocol.usesPasswords() || clientAuth == ClientAuth.REQUIRE;
    }

    /** Whether the listener can learn who at least some of its clients are. */
    public boolean identifies() {
        return protocol.usesPasswords() || clientAuth != ClientAuth.NONE;
    }

    public List<String> mechanisms() {
        return chosenMechanisms.orElse(protocol.usesTls() ? ALL_MECHANISMS : SCRAM);
    }

    /** Whether anyone who can read the network can do what the listener's clients do. */
    public boolean isOpenToEavesdroppers() {
        return !protocol.usesTls() && (!protocol.usesPasswords() || mechanisms().contains(PLAIN));
    }

    /** Whether a gRPC or HTTP client may show a certificate in place of a password. Chosen mechanisms rule that out. */
    public boolean takesCertificateAlone() {
        return !protocol.usesPasswords() || chosenMechanisms.isEmpty();
    }

    /** Whether a gRPC or HTTP listener has no way for a client to authenticate, so that only brokers get in. */
    public boolean admitsOnlyBrokers() {
        return protocol.usesPasswords() && (!protocol.usesTls() || mechanisms().isEmpty());
    }

    public Passwords forSaslPlain() {
        return new Passwords(plainUsers, plainUsers.isEmpty());
    }

    /** Basic authentication stands in for every mechanism, so it takes the users that any of them would. */
    public Passwords forBasic() {
        boolean plain = mechanisms().contains(PLAIN);
        return new Passwords(
                plain ? plainUsers : Map.of(),
                (plain && plainUsers.isEmpty()) || mechanisms().stream().anyMatch(SCRAM::contains));
    }

    static String whyUnsupported(String mechanism) {
        return mechanism + " is not supported, only " + String.join(", ", ALL_MECHANISMS);
    }

    private static Map.Entry<String, SecurityProtocol> parseMapping(String text) {
        String[] parts = text.toUpperCase(Locale.ROOT).split(":", -1);
        return PROTOCOLS.stream()
                .filter(protocol -> parts.length == 2 && protocol.name().equals(parts[1].strip()))
                .findFirst()
                .map(protocol -> Map.entry(parts[0].strip(), protocol))
                .orElseThrow(() -> new IllegalArgumentException("expected NAME:PROTOCOL, with one of " + PROTOCOLS));
    }

    private static String parseMechanism(String text) {
        String name = text.toUpperCase(Locale.ROOT);
        if (!ALL_MECHANISMS.contains(name) && !UNSUPPORTED_MECHANISMS.contains(name)) {
            throw new IllegalArgumentException(whyUnsupported(text));
        }
        return name;
    }

    private static Map<String, String> parseUsers(String text) {
        JaasLine line = JaasLine.parse(text);
        if (line.module().equals("org.apache.kafka.common.security.scram.ScramLoginModule")) {
            return Map.of();
        }
        if (!line.module().equals("org.apache.kafka.common.security.plain.PlainLoginModule")) {
            throw new IllegalArgumentException("only Kafka's PlainLoginModule and ScramLoginModule are supported");
        }
        Map<String, String> users = new HashMap<>();
        line.options().forEach((option, password) -> {
            if (option.startsWith(JAAS_USER)) {
                users.put(option.substring(JAAS_USER.length()), password);
            }
        });
        return Map.copyOf(users);
    }
}
