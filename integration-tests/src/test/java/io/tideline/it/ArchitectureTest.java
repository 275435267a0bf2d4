package io.tideline.it;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.Architectures.layeredArchitecture;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.domain.JavaModifier;
import com.tngtech.archunit.core.domain.properties.HasModifiers;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import io.tideline.server.broker.Broker;
import io.tideline.server.routing.PartitionRouter;
import io.tideline.testing.Prerequisites;
import io.tideline.thread.LoopThreads;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ArchitectureTest {
    private static final String API = "io.tideline.client";
    private static final JavaClasses PRODUCT = new ClassFileImporter()
            .withImportOption(location -> !location.contains("/test-classes/") && !location.contains("-tests.jar"))
            .withImportOption(location -> !location.contains("/io/tideline/benchmarks/"))
            .importPackages("io.tideline");

    @Test
    void modulesUseOnlyThoseBelowThem() {
        layeredArchitecture()
                .consideringOnlyDependenciesInLayers()
                .ensureAllClassesAreContainedInArchitecture()
                .layer("proto")
                .definedBy(packages("v1", "internal", "model", "record", "thread"))
                .layer("common")
                .definedBy(packages("settings", "security", "wire", "loop"))
                .layer("broker-core")
                .definedBy("io.tideline.log..")
                .layer("replication")
                .definedBy("io.tideline.replication..")
                .layer("coordinator")
                .definedBy("io.tideline.coordinator..")
                .layer("client")
                .definedBy("io.tideline.client..")
                .layer("server")
                .definedBy("io.tideline.server..")
                .layer("testkit")
                .definedBy("io.tideline.testkit..")
                .layer("chaos")
                .definedBy("io.tideline.chaos..")
                .layer("cli")
                .definedBy("io.tideline.cli..")
                .whereLayer("proto")
                .mayNotAccessAnyLayer()
                .whereLayer("common")
                .mayOnlyAccessLayers("proto")
                .whereLayer("broker-core")
                .mayOnlyAccessLayers("proto", "common")
                .whereLayer("replication")
                .mayOnlyAccessLayers("proto", "common", "broker-core")
                .whereLayer("coordinator")
                .mayOnlyAccessLayers("proto", "common", "broker-core", "replication")
                .whereLayer("client")
                .mayOnlyAccessLayers("proto", "common")
                .whereLayer("server")
                .mayOnlyAccessLayers("proto", "common", "broker-core", "replication", "coordinator")
                .whereLayer("testkit")
                .mayOnlyBeAccessedByLayers("chaos", "cli")
                .whereLayer("chaos")
                .mayOnlyBeAccessedByLayers("cli")
                .whereLayer("cli")
                .mayNotBeAccessedByAnyLayer()
                .check(PRODUCT);
    }

    @Test
    void testsUseTheCommandOnlyAsItsUsersDo() {
        noClasses()
                .should()
                .dependOnClassesThat()
                .resideInAPackage("io.tideline.cli..")
                .check(new ClassFileImporter().importPackages("io.tideline.it", "io.tideline.compatibility"));
    }

    @Test
    void noTwoClassesShareAName() {
        assertThat(PRODUCT.stream()
                        .filter(type ->
                                type.isTopLevelClass() && !type.getSimpleName().equals("package-info"))
                        .filter(type -> !type.getPackageName().matches("io.tideline.(v1|internal)"))
                        .map(JavaClass::getSimpleName))
                .isNotEmpty()
                .doesNotHaveDuplicates();
    }

    @Test
    void packagesFormNoCycle() {
        slices().matching("io.tideline.(**)").should().beFreeOfCycles().check(PRODUCT);
    }

    @Test
    void onlyTheClusterPackageTalksToZooKeeper() {
        noClasses()
                .that()
                .resideOutsideOfPackage("io.tideline.coordinator.cluster..")
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage("org.apache.curator..", "org.apache.zookeeper")
                .check(PRODUCT);
    }

    @Test
    void onlyTheKafkaListenerAndTheMirrorUseKafkasClasses() {
        noClasses()
                .that()
                .resideOutsideOfPackages("io.tideline.server.kafka..", "io.tideline.server.mirror.kafka")
                .should()
                .dependOnClassesThat()
                .resideInAPackage("org.apache.kafka..")
                .check(PRODUCT);
    }

    @Test
    void clientsAreServedOnlyThroughTheirSession() {
        noClasses()
                .that()
                .haveNameMatching(
                        ".*server\\.(kafka\\..*|grpc\\.((Cluster|Groups|Mirrors|Operator|Records|Security|Transactions)Service|\\w+Stream).*)")
                .should()
                .dependOnClassesThat()
                .belongToAnyOf(Broker.class, PartitionRouter.class)
                .check(PRODUCT);
    }

    @Test
    void listenersNeverHoldWhatBelongsToAPartitionsLoop() {
        noClasses()
                .that()
                .haveNameMatching(".*server\\.((kafka|grpc|http)\\..*|broker\\.ClientSession.*)")
                .should()
                .dependOnClassesThat()
                .haveNameMatching(
                        ".*\\.replication\\.((manager|leader|follower|disk)\\..*|txn\\.TransactionalAppender)")
                .check(PRODUCT);
    }

    /** The JDK cannot tell {@link LoopThreads} of a wait, so the class that makes one has to. */
    @Test
    void brokerClassesThatWaitCheckThatTheyAreNotOnALoop() {
        Pattern waits = Pattern.compile("java\\.lang\\.(Thread\\.(sleep|join)|Object\\.wait)\\(.*"
                + "|java\\.util\\.concurrent\\.(\\w*Future\\w*\\.(get|join)|.*\\.(await\\w*|park\\w*|take|acquire))\\(.*"
                + "|io\\.netty\\..*Future\\.(get|await\\w*|sync\\w*)\\(.*"
                + "|.*\\.(awaitTermination|getUnchecked|\\w+Uninterruptibly)\\(.*"
                + "|java\\.net\\.InetAddress\\.get(ByName|AllByName|LocalHost|CanonicalHostName)\\(.*"
                + "|java\\.nio\\.file\\.Files\\..*");
        assertThat(PRODUCT.stream()
                        .filter(type -> type.getName()
                                .matches("io\\.tideline\\.(log|replication|coordinator|server|wire|security)\\..*"))
                        .filter(type -> callsOf(type).anyMatch(waits.asMatchPredicate()))
                        .filter(type -> callsOf(type).noneMatch(call -> call.contains("LoopThreads.checkMayBlock")))
                        .map(JavaClass::getName))
                .isEmpty();
    }

    @Test
    void theLogOpensNoSockets() {
        noClasses()
                .that()
                .resideInAPackage("io.tideline.log..")
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage("io.grpc..", "io.netty.channel..", "java.net..")
                .check(PRODUCT);
    }

    @Test
    void theClientApiMentionsNothingInternal() {
        List<JavaClass> api = PRODUCT.stream()
                .filter(type -> type.getPackageName().equals(API) && isVisible(type))
                .toList();
        assertThat(api).isNotEmpty();
        for (JavaClass type : api) {
            assertThat(typesInSignaturesOf(type))
                    .as("types that %s exposes", type.getSimpleName())
                    .allMatch(used -> api.contains(used)
                            || used.isPrimitive()
                            || used.getPackageName().startsWith("java.")
                            || used.getName().equals("io.micrometer.core.instrument.MeterRegistry"));
        }
    }

    /** The published jar has only this package in the application's class loader. */
    @Test
    void theTestKitsApiUsesNothingThatItsJarHides() {
        noClasses()
                .that()
                .resideInAPackage("io.tideline.testkit")
                .should()
                .dependOnClassesThat()
                .resideOutsideOfPackages(
                        "io.tideline.testkit", "java..", "org.junit..", "org.springframework..", "org.jspecify..")
                .check(PRODUCT);
    }

    @Test
    void everyPackageSaysWhatItIsFor() throws IOException {
        try (Stream<Path> modules = Files.list(Prerequisites.projectRoot())) {
            for (Path sources : modules.map(module -> module.resolve("src/main/java"))
                    .filter(Files::isDirectory)
                    .toList()) {
                try (Stream<Path> files = Files.walk(sources)) {
                    assertThat(files.filter(Files::isRegularFile)
                                    .map(file -> file.resolveSibling("package-info.java"))
                                    .distinct())
                            .allSatisfy(info -> assertThat(info).content().contains("/**", "@NullMarked"));
                }
            }
        }
    }

    private static Stream<String> callsOf(JavaClass type) {
        return type.getMethodCallsFromSelf().stream()
                .map(call -> call.getTarget().getFullName());
    }

    private static String[] packages(String... names) {
        return Stream.of(names).map(name -> "io.tideline." + name + "..").toArray(String[]::new);
    }

    private static Stream<JavaClass> typesInSignaturesOf(JavaClass type) {
        Stream<JavaClass> supertypes = Stream.concat(type.getSuperclass().stream(), type.getInterfaces().stream())
                .flatMap(supertype -> supertype.getAllInvolvedRawTypes().stream());
        Stream<JavaClass> ofMembers = type.getMembers().stream()
                .filter(ArchitectureTest::isVisible)
                .flatMap(member -> member.getAllInvolvedRawTypes().stream());
        return Stream.concat(supertypes, ofMembers).map(JavaClass::getBaseComponentType);
    }

    private static boolean isVisible(HasModifiers element) {
        return element.getModifiers().contains(JavaModifier.PUBLIC)
                || element.getModifiers().contains(JavaModifier.PROTECTED);
    }
}
