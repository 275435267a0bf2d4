package io.tideline.client;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Arrays;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A record header. A record may have several with the same key. The value's array is not copied. */
public final class Header {
    private final String key;
    private final byte @Nullable [] value;
    /** Null if {@link #key} encodes to the key's bytes, as it does unless those are not UTF-8. */
    private final byte @Nullable [] rawKey;

    public Header(String key, byte @Nullable [] value) {
        this(Objects.requireNonNull(key, "key"), null, value);
    }

    private Header(String key, byte @Nullable [] rawKey, byte @Nullable [] value) {
        this.key = key;
        this.rawKey = rawKey;
        this.value = value;
    }

    /**
     * Creates a header from raw key bytes, for exact copies. A key should be UTF-8, but some clients send any bytes.
     */
    public static Header ofKeyBytes(byte[] key, byte @Nullable [] value) {
        String text = new String(key, UTF_8);
        boolean lossless = text.indexOf('\uFFFD') < 0 || Arrays.equals(text.getBytes(UTF_8), key);
        return new Header(text, lossless ? null : key, value);
    }

    /** The key, with U+FFFD for bytes that are not UTF-8. {@link #keyBytes} has the bytes that a producer sends. */
    public String key() {
        return key;
    }

    public byte[] keyBytes() {
        return rawKey == null ? key.getBytes(UTF_8) : rawKey;
    }

    public byte @Nullable [] value() {
        return value;
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Header that
                && key.equals(that.key)
                && Arrays.equals(rawKey, that.rawKey)
                && Arrays.equals(value, that.value);
    }

    @Override
    public int hashCode() {
        return 31 * key.hashCode() + Arrays.hashCode(value);
    }

    @Override
    public String toString() {
        return key + "=" + (value == null ? "null" : value.length + " bytes");
    }
}
