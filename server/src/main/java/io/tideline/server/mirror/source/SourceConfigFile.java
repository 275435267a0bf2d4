package io.tideline.server.mirror.source;

import com.google.common.collect.Maps;
import io.tideline.model.Address;
import io.tideline.model.ApiException;
import io.tideline.security.JaasLine;
import io.tideline.security.SecurityProtocol;
import io.tideline.settings.SettingException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/**
 * The translation of a properties file as Kafka's tools take it, on the operator's machine. Key stores become PEM text and
 * the JAAS line becomes a name and a password. What does not concern the connection, such as {@code acks}, is dropped.
 */
public final class SourceConfigFile {
    private static final Pattern PASSWORD_MODULE =
            Pattern.compile("org\\.apache\\.kafka\\.common\\.security\\.(plain\\.Plain|scram\\.Scram)LoginModule");
    /** Dropping one of these would change how the login works. */
    private static final Pattern NAMES_CODE = Pattern.compile(
            "config\\.providers|security\\.providers|ssl\\.engine\\.factory\\.class|sasl\\.[a-z.]*\\.class");

    private SourceConfigFile() {}

    /**
     * Reads the key stores that the properties name, so a broker must never call this with what a client sent.
     *
     * @throws ApiException with {@code INVALID_SETTING}, whose message quotes no secret
     */
    public static SourceConfig resolve(List<Address> bootstrap, Map<String, String> properties) {
        Map<String, String> given = Maps.transformValues(properties, String::strip);
        given.forEach((name, value) -> SourceConfig.require(
                value.isEmpty() || !NAMES_CODE.matcher(name).matches(),
                "A mirror loads no classes, so it cannot follow %s. Put the password or key in the file itself."
                        .formatted(name)));
        SecurityProtocol protocol = SourceConfig.protocolOf(given);
        Map<String, String> settings = new HashMap<>(Map.of(SourceConfig.PROTOCOL, protocol.name()));
        if (protocol.usesPasswords()) {
            addLogin(given, settings);
        }
        if (protocol.usesTls()) {
            try {
                settings.putAll(SourceConfig.tlsOf(given).inlined());
            } catch (SettingException e) {
                throw SourceConfig.invalid(String.valueOf(e.getMessage()));
            }
        }
        return new SourceConfig(bootstrap, settings);
    }

    private static void addLogin(Map<String, String> given, Map<String, String> settings) {
        Map<String, String> login = new HashMap<>();
        login.put("username", given.getOrDefault(SourceConfig.USER, ""));
        login.put("password", given.getOrDefault(SourceConfig.PASSWORD, ""));
        String text = given.get("sasl.jaas.config");
        if (text != null) {
            JaasLine line = JaasLine.parse(text);
            SourceConfig.require(
                    PASSWORD_MODULE.matcher(line.module()).matches(),
                    "sasl.jaas.config must name Kafka's PlainLoginModule or ScramLoginModule.");
            SourceConfig.require(
                    !Boolean.parseBoolean(line.options().get("tokenauth")),
                    "A mirror cannot log in with a delegation token. Give it a user's password.");
            login.putAll(line.options());
        }
        settings.put(SourceConfig.MECHANISM, given.getOrDefault(SourceConfig.MECHANISM, ""));
        settings.put(SourceConfig.USER, login.getOrDefault("username", ""));
        settings.put(SourceConfig.PASSWORD, login.getOrDefault("password", ""));
    }
}
