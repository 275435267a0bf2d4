package io.tideline.coordinator.access;

import io.tideline.internal.AclEntry;
import io.tideline.internal.ChangeAccessRequest;
import io.tideline.internal.CredentialEntry;
import io.tideline.security.ScramCredential;
import io.tideline.security.ScramMechanism;

/** The conversion of credentials and ACLs to and from {@code security.proto}. Bad input throws an {@link ApiException}. */
public final class AccessCodec {
    private AccessCodec() {}

    public static ChangeAccessRequest encode(AccessChange change) {
        return ChangeAccessRequest.newBuilder()
                .addAllPutCredentials(
                        change.put().stream().map(AccessCodec::withKeys).toList())
                .addAllDropCredentials(
                        change.drop().stream().map(key -> entry(key).build()).toList())
                .addAllAddAcls(change.add().stream().map(AccessCodec::encode).toList())
                .addAllRemoveAcls(
                        change.remove().stream().map(AccessCodec::encode).toList())
                .build();
    }

    public static AccessChange decode(ChangeAccessRequest request) {
        return new AccessChange(
                request.getPutCredentialsList().stream()
                        .map(AccessCodec::credential)
                        .toList(),
                request.getDropCredentialsList().stream()
                        .map(AccessCodec::keyOf)
                        .toList(),
                request.getAddAclsList().stream().map(AccessCodec::decode).toList(),
                request.getRemoveAclsList().stream().map(AccessCodec::decode).toList());
    }

    public static AclEntry encode(Acl acl) {
        return AclEntry.newBuilder()
                .setResourceType(EnumNames.of(acl.resource().type()))
                .setName(acl.resource().name())
                .setPrefixed(acl.prefixed())
                .setPrincipal(acl.principal())
                .setHost(acl.host())
                .setOperation(EnumNames.of(acl.operation()))
                .setDeny(acl.deny())
                .build();
    }

    public static Acl decode(AclEntry entry) {
        return new Acl(
                new AccessResource(
                        EnumNames.parse(AccessResource.Type.class, entry.getResourceType()), entry.getName()),
                entry.getPrefixed(),
                entry.getPrincipal(),
                entry.getHost(),
                EnumNames.parse(AccessOperation.class, entry.getOperation()),
                entry.getDeny());
    }

    public static CredentialEntry withoutKeys(ScramCredential credential) {
        return entry(credential.key()).setIterations(credential.iterations()).build();
    }

    public static ScramCredential.Key keyOf(CredentialEntry entry) {
        return new ScramCredential.Key(entry.getUser(), EnumNames.parse(ScramMechanism.class, entry.getMechanism()));
    }

    private static CredentialEntry withKeys(ScramCredential credential) {
        return withoutKeys(credential).toBuilder()
                .setSalt(credential.salt())
                .setStoredKey(credential.storedKey())
                .setServerKey(credential.serverKey())
                .build();
    }

    private static ScramCredential credential(CredentialEntry entry) {
        return new ScramCredential(
                keyOf(entry), entry.getIterations(), entry.getSalt(), entry.getStoredKey(), entry.getServerKey());
    }

    private static CredentialEntry.Builder entry(ScramCredential.Key key) {
        return CredentialEntry.newBuilder().setUser(key.user()).setMechanism(EnumNames.of(key.mechanism()));
    }
}
