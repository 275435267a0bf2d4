package io.tideline.testkit;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.JarURLConnection;
import java.net.MalformedURLException;
import java.net.URL;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Enumeration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import org.jspecify.annotations.Nullable;

/**
 * The class loader that keeps the brokers' libraries apart from those of a user's test.
 *
 * <p>The published jar has each library, unmodified, in a folder below {@value #LIBRARIES}, where the test's own loader
 * never looks. This loader reads those folders, and shares only the JDK and this package with the test. Relocating the
 * libraries would not do, because the native code of zstd and Snappy is bound to the names of their classes.
 */
final class IsolatingClassLoader extends ClassLoader {
    private static final String LIBRARIES = "META-INF/tideline/";
    private static final String PUBLIC_PACKAGE = IsolatingClassLoader.class.getPackageName();

    static {
        registerAsParallelCapable();
    }

    /** All clusters share one loader, so that only the first has to load the classes. */
    private static @Nullable ClassLoader shared;

    private final URL libraries;
    private final JarFile jar;
    /** The entries for each path within a library. Several libraries can have one path, such as a service file's. */
    private final Map<String, List<JarEntry>> entries = new HashMap<>();

    /** @param libraries the address of {@value #LIBRARIES} in {@code jar} */
    IsolatingClassLoader(URL libraries, JarFile jar) {
        super("tideline-testkit", getPlatformClassLoader());
        this.libraries = libraries;
        this.jar = jar;
        for (JarEntry entry : Collections.list(jar.entries())) {
            String name = entry.getName();
            int endOfFolder = name.indexOf('/', LIBRARIES.length());
            if (name.startsWith(LIBRARIES) && endOfFolder >= 0 && !entry.isDirectory()) {
                entries.computeIfAbsent(name.substring(endOfFolder + 1), path -> new ArrayList<>(1))
                        .add(entry);
            }
        }
    }

    /** Returns the loader of the brokers. In Tideline's own build, which has no such jar, it is this class's own. */
    static synchronized ClassLoader ofBrokers() {
        if (shared == null) {
            ClassLoader own = IsolatingClassLoader.class.getClassLoader();
            URL libraries = own.getResource(LIBRARIES);
            shared = libraries == null ? own : open(libraries);
        }
        return shared;
    }

    private static ClassLoader open(URL libraries) {
        try {
            if (!(libraries.openConnection() instanceof JarURLConnection connection)) {
                throw new IllegalStateException(
                        "tideline-testkit must be on the class path as a jar, but is unpacked in " + libraries + ".");
            }
            // Any other user of a cached JarFile could close it.
            connection.setUseCaches(false);
            return new IsolatingClassLoader(libraries, connection.getJarFile());
        } catch (IOException e) {
            throw new UncheckedIOException("Cannot read " + libraries + ".", e);
        }
    }

    /** Asking the JDK first would cost a search and an exception for each of thousands of classes. */
    @Override
    protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
        if (name.startsWith("java") || !entries.containsKey(name.replace('.', '/') + ".class")) {
            return super.loadClass(name, resolve);
        }
        synchronized (getClassLoadingLock(name)) {
            Class<?> loaded = findLoadedClass(name);
            return loaded == null ? findClass(name) : loaded;
        }
    }

    @Override
    protected Class<?> findClass(String name) throws ClassNotFoundException {
        if (name.startsWith(PUBLIC_PACKAGE) && name.lastIndexOf('.') == PUBLIC_PACKAGE.length()) {
            return IsolatingClassLoader.class.getClassLoader().loadClass(name);
        }
        List<JarEntry> found = entries.get(name.replace('.', '/') + ".class");
        if (found == null) {
            throw new ClassNotFoundException(name);
        }
        try (InputStream file = jar.getInputStream(found.get(0))) {
            byte[] code = file.readNBytes(Math.toIntExact(found.get(0).getSize()));
            return defineClass(name, code, 0, code.length);
        } catch (IOException e) {
            throw new ClassNotFoundException(name, e);
        }
    }

    @Override
    protected @Nullable URL findResource(String path) {
        List<JarEntry> found = entries.get(path);
        return found == null ? null : urlOf(found.get(0));
    }

    @Override
    protected Enumeration<URL> findResources(String path) {
        return Collections.enumeration(
                entries.getOrDefault(path, List.of()).stream().map(this::urlOf).toList());
    }

    @SuppressWarnings("deprecation") // URI.resolve, which later JDKs advise, does not work inside a jar.
    private URL urlOf(JarEntry entry) {
        try {
            return new URL(libraries, entry.getName().substring(LIBRARIES.length()));
        } catch (MalformedURLException e) {
            throw new UncheckedIOException(e);
        }
    }
}
