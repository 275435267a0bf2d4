package io.tideline.compatibility;

import io.tideline.testing.Prerequisites;
import java.io.IOException;
import java.lang.reflect.AnnotatedType;
import java.lang.reflect.Constructor;
import java.lang.reflect.Executable;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.RecordComponent;
import java.lang.reflect.Type;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What a program that was compiled against some Java types relies on. A {@code ?} marks what may be null. */
final class JavaApi {
    private JavaApi() {}

    static Stream<String> ofClient() throws IOException, ClassNotFoundException {
        List<Class<?>> types = new ArrayList<>();
        try (Stream<Path> files =
                Files.list(Prerequisites.projectRoot().resolve("client/src/main/java/io/tideline/client"))) {
            for (String file : files.map(path -> path.getFileName().toString()).toList()) {
                if (file.matches("\\w+\\.java")) {
                    types.add(Class.forName("io.tideline.client." + file.replace(".java", "")));
                }
            }
        }
        return types.stream().flatMap(JavaApi::of);
    }

    static Stream<String> of(Class<?> type) {
        if (!isVisible(type.getModifiers())) {
            return Stream.of();
        }
        String name = type.getName();
        List<String> facts = new ArrayList<>(List.of(name, name + " is " + kindOf(type)));
        supertypesOf(type).forEach(supertype -> facts.add(name + " extends " + supertype.getTypeName()));
        for (Field field : type.getFields()) {
            facts.add(name + "." + field.getName() + ": " + spell(field.getAnnotatedType())
                    + remarks(field.getModifiers()));
        }
        for (Constructor<?> constructor : type.getDeclaredConstructors()) {
            if (isVisible(constructor.getModifiers())) {
                facts.add(name + signature(constructor) + remarks(constructor.getModifiers()));
            }
        }
        for (Method method : type.getDeclaredMethods()) {
            if (isVisible(method.getModifiers()) && !method.isSynthetic() && !isOfEveryObjectOrEnum(method)) {
                String call = method.getName() + signature(method);
                facts.add(name + "." + call + ": " + spell(method.getAnnotatedReturnType())
                        + remarks(method.getModifiers()));
                if (Modifier.isAbstract(method.getModifiers()) && isForUsersToImplement(type)) {
                    facts.add(name + Baseline.REQUIRES + call);
                }
            }
        }
        return Stream.concat(
                facts.stream()
                        .map(fact -> fact.replaceAll(
                                "\\b(?:io\\.tideline\\.client|java\\.lang|java\\.util)\\.(?=[A-Z])", "")),
                Stream.of(type.getDeclaredClasses()).flatMap(JavaApi::of));
    }

    private static String kindOf(Class<?> type) {
        if (type.isInterface()) {
            return type.isSealed() ? "a sealed interface" : "an interface";
        } else if (type.isEnum()) {
            return "an enum";
        } else if (type.isRecord()) {
            return "a record of "
                    + Stream.of(type.getRecordComponents())
                            .map(RecordComponent::getName)
                            .toList();
        }
        return type.isSealed() || Modifier.isFinal(type.getModifiers()) ? "a class" : "a class that can be extended";
    }

    private static Stream<Type> supertypesOf(Class<?> type) {
        return Stream.concat(Stream.ofNullable(type.getGenericSuperclass()), Stream.of(type.getGenericInterfaces()))
                .filter(supertype -> !type.isEnum() && supertype != Object.class && supertype != Record.class);
    }

    private static String signature(Executable executable) {
        return Stream.of(executable.getAnnotatedParameterTypes())
                        .map(JavaApi::spell)
                        .collect(Collectors.joining(", ", "(", ")"))
                + Stream.of(executable.getExceptionTypes())
                        .map(thrown -> " throws " + thrown.getName())
                        .sorted()
                        .collect(Collectors.joining());
    }

    private static String spell(AnnotatedType type) {
        return type.getType().getTypeName() + (type.isAnnotationPresent(Nullable.class) ? "?" : "");
    }

    private static String remarks(int modifiers) {
        return (Modifier.isStatic(modifiers) ? ", static" : "")
                + (Modifier.isProtected(modifiers) ? ", protected" : "");
    }

    /** Losing {@code equals} is a break, so that one counts. */
    private static boolean isOfEveryObjectOrEnum(Method method) {
        return method.getName().equals("toString")
                || (method.getDeclaringClass().isEnum()
                        && Set.of("values", "valueOf").contains(method.getName()));
    }

    /** An interface with a factory is ours to implement, and may grow. */
    private static boolean isForUsersToImplement(Class<?> type) {
        return Stream.of(type.getDeclaredMethods())
                .noneMatch(method -> method.getName().equals("create"));
    }

    private static boolean isVisible(int modifiers) {
        return Modifier.isPublic(modifiers) || Modifier.isProtected(modifiers);
    }
}
