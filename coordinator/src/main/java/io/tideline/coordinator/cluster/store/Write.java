package io.tideline.coordinator.cluster.store;

/** One step of an atomic write. A version that does not match fails them all. */
public sealed interface Write {
    int ANY_VERSION = -1;

    String path();

    /** What it adds to a request, generously. */
    default int bytes() {
        return 128 + path().length();
    }

    record Create(String path, String value, boolean ephemeral) implements Write {
        public static Create persistent(String path, String value) {
            return new Create(path, value, false);
        }

        @Override
        public int bytes() {
            return Write.super.bytes() + value.length();
        }
    }

    record Update(String path, String value, int version) implements Write {
        @Override
        public int bytes() {
            return Write.super.bytes() + value.length();
        }
    }

    record Delete(String path, int version) implements Write {}

    record Check(String path, int version) implements Write {}
}
