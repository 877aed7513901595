#include "server/http/claims.h"

#include <jansson.h>
#include <pthread.h>
#include <stdlib.h>

#include "base/memory.h"

struct Claims {
    pthread_mutex_t lock;
    pthread_cond_t released;
    json_t *keys;
};

Claims *claims_new(void) {
    Claims *claims = memory_new(1, sizeof *claims);
    pthread_mutex_init(&claims->lock, NULL);
    pthread_cond_init(&claims->released, NULL);
    claims->keys = json_object();
    return claims;
}

void claims_free(Claims *claims) {
    if (claims)
        json_decref(claims->keys);
    free(claims);
}

void claims_take(Claims *claims, const char *key) {
    if (key == NULL)
        return;
    pthread_mutex_lock(&claims->lock);
    while (json_object_get(claims->keys, key))
        pthread_cond_wait(&claims->released, &claims->lock);
    json_object_set_new_nocheck(claims->keys, key, json_true());
    pthread_mutex_unlock(&claims->lock);
}

void claims_release(Claims *claims, const char *key) {
    if (key == NULL)
        return;
    pthread_mutex_lock(&claims->lock);
    json_object_del(claims->keys, key);
    pthread_cond_broadcast(&claims->released);
    pthread_mutex_unlock(&claims->lock);
}
