package io.tideline.security;

import io.tideline.settings.Setting;
import io.tideline.settings.SettingErrors;
import io.tideline.settings.SettingException;
import io.tideline.settings.SettingSet;
import io.tideline.settings.Settings;
import java.nio.file.Path;
import java.security.NoSuchAlgorithmException;
import java.security.cert.X509Certificate;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import javax.net.ssl.SSLContext;
import org.jspecify.annotations.Nullable;

/** The {@code ssl.*} settings of a client or a listener: where its key and authorities are, and how it uses them. */
public final class TlsFiles {
    public static final Setting<Path> CERTIFICATE = Setting.file("ssl.keystore.location")
            .doc("A PEM, JKS or PKCS12 file with the certificate to present, any intermediate certificates, and the "
                    + "private key. It is read again when it changes.");
    public static final Setting<Path> KEY = Setting.file("ssl.key.location")
            .doc("A PEM file with the private key, if the key is not with its certificate.");
    public static final Setting<Path> AUTHORITIES = Setting.file("ssl.truststore.location")
            .doc("A PEM, JKS or PKCS12 file with the certificate authorities to trust. The default is the JDK's trust "
                    + "store. It is read again when it changes.");
    public static final Setting<String> KEY_STORE_TYPE = storeType("ssl.keystore.type");
    public static final Setting<String> TRUST_STORE_TYPE = storeType("ssl.truststore.type");
    public static final Setting<String> KEY_STORE_PASSWORD =
            secret("ssl.keystore.password", "The password of a JKS or PKCS12 key store.");
    public static final Setting<String> TRUST_STORE_PASSWORD =
            secret("ssl.truststore.password", "The password of a JKS or PKCS12 trust store.");
    private static final Setting<String> KEY_PASSWORD =
            secret("ssl.key.password", "The password of the private key. The default is that of its store.");
    private static final Setting<String> CERTIFICATE_TEXT =
            secret("ssl.keystore.certificate.chain", "The certificates to present, as PEM text in place of a file.");
    private static final Setting<String> KEY_TEXT =
            secret("ssl.keystore.key", "The private key, as PEM text in place of a file.");
    private static final Setting<String> AUTHORITIES_TEXT =
            secret("ssl.truststore.certificates", "The authorities to trust, as PEM text in place of a file.");
    public static final Setting<String> CHECK_HOST = Setting.of(
                    "ssl.endpoint.identification.algorithm", TlsFiles::parseHostCheck)
            .orElse("https")
            .doc("If empty, a server's certificate need not name the host that was dialled.");
    private static final Setting<List<String>> VERSIONS = Setting.of("ssl.enabled.protocols", TlsFiles::parseVersions)
            .orElse(String.join(",", Tls.VERSIONS))
            .doc("The versions of TLS to accept. Those before 1.2 stay off even if they are listed.");
    private static final Setting<List<String>> CIPHERS = Setting.of("ssl.cipher.suites", TlsFiles::parseCiphers)
            .orElse("")
            .doc("The cipher suites to accept. The default is those that the JDK enables.");

    public static final List<Setting<?>> SETTINGS = List.of(
            CERTIFICATE,
            KEY,
            AUTHORITIES,
            KEY_STORE_TYPE,
            TRUST_STORE_TYPE,
            KEY_STORE_PASSWORD,
            TRUST_STORE_PASSWORD,
            KEY_PASSWORD,
            CERTIFICATE_TEXT,
            KEY_TEXT,
            AUTHORITIES_TEXT,
            CHECK_HOST,
            VERSIONS,
            CIPHERS);
    /** The settings that {@link #inlined} gives, none of which names a file. */
    public static final Set<String> INLINE_NAMES = Set.of(
            CERTIFICATE_TEXT.name(),
            KEY_TEXT.name(),
            AUTHORITIES_TEXT.name(),
            CHECK_HOST.name(),
            VERSIONS.name(),
            CIPHERS.name());

    private static final SettingSet SET = new SettingSet("TLS", SETTINGS);

    private final Settings settings;

    /**
     * @param certificate its own certificate, then any intermediate ones
     * @param key absent if the key is in the certificate's file
     * @param authorities absent to trust what the JDK trusts
     */
    public TlsFiles(Optional<Path> certificate, Optional<Path> key, Optional<Path> authorities) {
        Map<String, String> given = new HashMap<>();
        certificate.ifPresent(file -> given.put(CERTIFICATE.name(), file.toString()));
        key.ifPresent(file -> given.put(KEY.name(), file.toString()));
        authorities.ifPresent(file -> given.put(AUTHORITIES.name(), file.toString()));
        this.settings = SET.parse(given);
    }

    private TlsFiles(Map<String, String> given) {
        this.settings = SET.parse(given);
    }

    public static TlsFiles from(Settings settings) {
        return from(settings, "");
    }

    /**
     * @param prefix what the settings' names have before {@code ssl.}
     * @throws SettingException if the settings contradict each other
     */
    public static TlsFiles from(Settings settings, String prefix) {
        Map<String, String> given = new HashMap<>();
        SETTINGS.forEach(setting ->
                given.compute(setting.name(), (name, none) -> settings.asText().get(prefix + name)));
        TlsFiles files = new TlsFiles(given);
        files.check(prefix);
        return files;
    }

    public boolean hasCertificate() {
        return has(CERTIFICATE) || has(CERTIFICATE_TEXT);
    }

    public boolean hasAuthorities() {
        return has(AUTHORITIES) || has(AUTHORITIES_TEXT);
    }

    public TlsFiles withoutCertificate() {
        Map<String, String> rest = new HashMap<>(asSettings());
        Stream.of(CERTIFICATE, CERTIFICATE_TEXT, KEY, KEY_TEXT).forEach(setting -> rest.remove(setting.name()));
        return new TlsFiles(rest);
    }

    /** The settings from which a client makes an equal object. They include secrets. */
    public Map<String, String> asSettings() {
        return settings.asText();
    }

    /**
     * The same settings for use on another machine, with PEM text in place of every file. The key is not encrypted.
     *
     * @throws SettingException if the files cannot be used
     */
    public Map<String, String> inlined() {
        Map<String, String> inline = new HashMap<>(asSettings());
        inline.keySet().retainAll(INLINE_NAMES);
        readAuthorities().ifPresent(store -> inline.put(AUTHORITIES_TEXT.name(), Pem.textOf(store.authorities())));
        readCertificates().ifPresent(store -> {
            List<X509Certificate> chain = store.chain();
            inline.put(CERTIFICATE_TEXT.name(), Pem.textOf(chain));
            inline.put(KEY_TEXT.name(), Pem.textOf(readKey().orElse(store).keyFor(chain.get(0), keyPassword())));
        });
        return inline;
    }

    /** Reads the certificates to present. The result holds the key too, unless {@link #readKey} finds one. */
    Optional<KeyMaterial> readCertificates() {
        return read(CERTIFICATE, CERTIFICATE_TEXT, KEY_STORE_PASSWORD);
    }

    Optional<KeyMaterial> readKey() {
        return read(KEY, KEY_TEXT, KEY_STORE_PASSWORD);
    }

    Optional<KeyMaterial> readAuthorities() {
        return read(AUTHORITIES, AUTHORITIES_TEXT, TRUST_STORE_PASSWORD);
    }

    Optional<String> keyPassword() {
        return text(KEY_PASSWORD).or(() -> text(KEY_STORE_PASSWORD));
    }

    boolean checksHostNames() {
        return !settings.get(CHECK_HOST).isEmpty();
    }

    List<String> versions() {
        return settings.get(VERSIONS);
    }

    /** Empty for the JDK's defaults. */
    List<String> ciphers() {
        return settings.get(CIPHERS);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof TlsFiles files && asSettings().equals(files.asSettings());
    }

    @Override
    public int hashCode() {
        return asSettings().hashCode();
    }

    private void check(String prefix) {
        var errors = new SettingErrors();
        errors.require(
                hasCertificate() || !(has(KEY) || has(KEY_TEXT)),
                "%s needs its certificate. Set %s."
                        .formatted(prefix + (has(KEY) ? KEY : KEY_TEXT).name(), prefix + CERTIFICATE.name()));
        for (var pair : List.of(
                Map.entry(CERTIFICATE, CERTIFICATE_TEXT),
                Map.entry(KEY, KEY_TEXT),
                Map.entry(AUTHORITIES, AUTHORITIES_TEXT))) {
            errors.require(
                    !has(pair.getKey()) || !has(pair.getValue()),
                    "Set either %s or %s."
                            .formatted(pair.getKey().name(), pair.getValue().name()));
        }
        errors.require(
                checksHostNames() || hasAuthorities(),
                "With an empty %s, set %s, or any public certificate could pass for a server's."
                        .formatted(prefix + CHECK_HOST.name(), prefix + AUTHORITIES.name()));
        errors.throwIfAny();
    }

    private Optional<KeyMaterial> read(Setting<Path> file, Setting<String> inline, Setting<String> password) {
        return settings.given(file)
                .map(path -> KeyMaterial.read(path, text(password)))
                .or(() -> text(inline).map(pem -> new Pem(inline.name(), pem)));
    }

    private boolean has(Setting<?> setting) {
        return !settings.asText().getOrDefault(setting.name(), "").isEmpty();
    }

    private Optional<String> text(Setting<String> setting) {
        return settings.given(setting).filter(text -> !text.isEmpty());
    }

    private static Setting<String> storeType(String name) {
        return Setting.oneOf(name, List.of("PEM", "JKS", "PKCS12"))
                .doc("`PEM`, `JKS` or `PKCS12`. It may be left out, since a file's format is told from its contents.");
    }

    private static Setting<String> secret(String name, String doc) {
        return Setting.text(name).secret().doc(doc);
    }

    private static String parseHostCheck(String text) {
        if (!text.isEmpty() && !text.equalsIgnoreCase("https")) {
            throw new IllegalArgumentException("expected https, or nothing");
        }
        return text;
    }

    private static List<String> parseVersions(String text) {
        List<String> listed = Setting.itemsOf(text, version -> version);
        List<String> usable = Tls.VERSIONS.stream()
                .filter(version -> listed.isEmpty() || listed.contains(version))
                .toList();
        if (usable.isEmpty() || !listed.stream().allMatch(version -> version.matches("TLSv1(\\.[123])?"))) {
            throw new IllegalArgumentException("expected TLSv1.2, TLSv1.3 or both");
        }
        return usable;
    }

    private static List<String> parseCiphers(String text) {
        return Setting.itemsOf(text, cipher -> {
            if (!supportedCiphers().contains(cipher)) {
                throw new IllegalArgumentException("this JDK has no cipher suite " + cipher);
            }
            return cipher;
        });
    }

    private static List<String> supportedCiphers() {
        try {
            return List.of(SSLContext.getDefault().getSupportedSSLParameters().getCipherSuites());
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException("This JDK has no TLS", e);
        }
    }
}
