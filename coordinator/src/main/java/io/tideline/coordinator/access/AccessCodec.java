package io.tideline.coordinator.access;

import io.tideline.internal.AclEntry;
import io.tideline.internal.ChangeAccessRequest;
import io.tideline.internal.CredentialEntry;

/** The conversion of credentials and ACLs to and from {@code security.proto}. Bad input throws a {@link Failure}. */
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
                .setResourceType(Words.of(acl.resource().type()))
                .setName(acl.resource().name())
                .setPrefixed(acl.prefixed())
                .setPrincipal(acl.principal())
                .setHost(acl.host())
                .setOperation(Words.of(acl.operation()))
                .setDeny(acl.deny())
                .build();
    }

    public static Acl decode(AclEntry entry) {
        return new Acl(
                new Resource(Words.parse(Resource.Type.class, entry.getResourceType()), entry.getName()),
                entry.getPrefixed(),
                entry.getPrincipal(),
                entry.getHost(),
                Words.parse(Operation.class, entry.getOperation()),
                entry.getDeny());
    }

    public static CredentialEntry withoutKeys(Credential credential) {
        return entry(credential.key()).setIterations(credential.iterations()).build();
    }

    public static Credential.Key keyOf(CredentialEntry entry) {
        return new Credential.Key(entry.getUser(), Words.parse(Mechanism.class, entry.getMechanism()));
    }

    private static CredentialEntry withKeys(Credential credential) {
        return withoutKeys(credential).toBuilder()
                .setSalt(credential.salt())
                .setStoredKey(credential.storedKey())
                .setServerKey(credential.serverKey())
                .build();
    }

    private static Credential credential(CredentialEntry entry) {
        return new Credential(
                keyOf(entry), entry.getIterations(), entry.getSalt(), entry.getStoredKey(), entry.getServerKey());
    }

    private static CredentialEntry.Builder entry(Credential.Key key) {
        return CredentialEntry.newBuilder().setUser(key.user()).setMechanism(Words.of(key.mechanism()));
    }
}
