package io.tideline.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.io.Resources;
import java.io.IOException;
import java.net.URI;
import java.net.URL;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import java.util.jar.JarOutputStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.slf4j.Logger;
import org.slf4j.Marker;

class IsolatingClassLoaderTest {
    private JarFile jar;
    private ClassLoader loader;

    @BeforeEach
    void packLibraries(@TempDir Path directory) throws IOException {
        Path file = directory.resolve("a kit.jar");
        try (var out = new JarOutputStream(Files.newOutputStream(file))) {
            out.putNextEntry(new JarEntry("META-INF/tideline/slf4j-api/org/slf4j/Marker.class"));
            Resources.copy(Resources.getResource(Marker.class, "Marker.class"), out);
            for (String library : List.of("one", "two")) {
                out.putNextEntry(new JarEntry("META-INF/tideline/" + library + "/META-INF/services/Codec"));
                out.write(library.getBytes(UTF_8));
            }
        }
        jar = new JarFile(file.toFile());
        loader = new IsolatingClassLoader(
                URI.create("jar:" + file.toUri() + "!/META-INF/tideline/").toURL(), jar);
    }

    @AfterEach
    void closeJar() throws IOException {
        jar.close();
    }

    @Test
    void aLibraryThatBothSidesHaveIsLoadedAgain() throws ClassNotFoundException {
        assertThat(loader.loadClass(Marker.class.getName()).getClassLoader()).isSameAs(loader);
    }

    @Test
    void whatOnlyTheTestHasIsHidden() {
        assertThatThrownBy(() -> loader.loadClass(Logger.class.getName())).isInstanceOf(ClassNotFoundException.class);
        assertThatThrownBy(() -> loader.loadClass("io.tideline.testkit.cluster.Ports"))
                .isInstanceOf(ClassNotFoundException.class);
        assertThat(loader.getResource("org/slf4j/Logger.class")).isNull();
    }

    @Test
    void theJdkAndThePublicPackageAreShared() throws ClassNotFoundException {
        for (Class<?> type : List.of(java.sql.Date.class, IsolatingClassLoader.class)) {
            assertThat(loader.loadClass(type.getName())).isSameAs(type);
        }
    }

    @Test
    void eachLibraryKeepsItsOwnServiceFile() throws IOException {
        List<String> contents = new ArrayList<>();
        for (URL file : Collections.list(loader.getResources("META-INF/services/Codec"))) {
            contents.add(Resources.toString(file, UTF_8));
        }
        assertThat(contents).containsExactly("one", "two");
    }
}
