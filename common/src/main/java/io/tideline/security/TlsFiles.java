package io.tideline.security;

import io.tideline.settings.Setting;
import io.tideline.settings.SettingException;
import io.tideline.settings.Settings;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/**
 * The locations of a client's or broker's PEM files.
 *
 * @param certificate its own certificate, then any intermediate ones
 * @param key absent if the key is in the certificate's file
 * @param authorities absent to trust what the JDK trusts
 */
public record TlsFiles(Optional<Path> certificate, Optional<Path> key, Optional<Path> authorities) {
    public static final Setting<Path> CERTIFICATE = Setting.file("ssl.keystore.location")
            .doc("A PEM file with the certificate to present, any intermediate certificates, and the private "
                    + "key. It is read again when it changes.");
    public static final Setting<Path> KEY = Setting.file("ssl.key.location")
            .doc("A PEM file with the private key, if the key is not in the `ssl.keystore.location` file.");
    public static final Setting<Path> AUTHORITIES = Setting.file("ssl.truststore.location")
            .doc("A PEM file with the certificate authorities to trust. The default is the JDK's trust store. It "
                    + "is read again when it changes.");

    public static final List<Setting<?>> SETTINGS =
            List.of(CERTIFICATE, KEY, AUTHORITIES, onlyPem("ssl.keystore.type"), onlyPem("ssl.truststore.type"));

    public static TlsFiles from(Settings settings) {
        return from(settings, CERTIFICATE, KEY, AUTHORITIES);
    }

    /** Reads the locations from settings other than the usual {@code ssl.*} ones. */
    public static TlsFiles from(
            Settings settings, Setting<Path> certificate, Setting<Path> key, Setting<Path> authorities) {
        if (settings.given(key).isPresent() && settings.given(certificate).isEmpty()) {
            throw new SettingException(key.name() + " needs its certificate. Set " + certificate.name() + ".");
        }
        return new TlsFiles(settings.given(certificate), settings.given(key), settings.given(authorities));
    }

    public TlsFiles withoutCertificate() {
        return new TlsFiles(Optional.empty(), Optional.empty(), authorities);
    }

    private static Setting<String> onlyPem(String name) {
        return Setting.oneOf(name, List.of("PEM"))
                .orElse("PEM")
                .doc("The only store format is `PEM`. The setting is accepted because Kafka's clients need it.");
    }
}
