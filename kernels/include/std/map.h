/* Maps and sets, as arrays that are searched from the front: launchers keep a few entries, such as one buffer
 * for each shape. Entries never move, so references to them stay valid. */
#pragma once

#include "std/function_objects.h"
#include "std/tuple.h"
#include "std/vector.h"

namespace kassay {

/* `Compare` is a less-than when the table is sorted, and an equality otherwise. */
template <class Key, class Entry, class Compare, bool is_sorted>
class Table {
    std::vector<Entry *> entries;

    static const Key &key_of(const Entry &entry) {
        if constexpr (std::is_same_v<Key, Entry>)
            return entry;
        else
            return entry.first;
    }

    static bool is_same_key(const Key &left, const Key &right) {
        return is_sorted ? !Compare()(left, right) && !Compare()(right, left) : Compare()(left, right);
    }

public:
    using key_type = Key;
    using value_type = Entry;

    struct iterator {
        Entry *const *place;
        Entry &operator*() const {
            return **place;
        }
        Entry *operator->() const {
            return *place;
        }
        iterator &operator++() {
            return ++place, *this;
        }
        iterator operator++(int) {
            return {place++};
        }
        bool operator==(iterator other) const {
            return place == other.place;
        }
        bool operator!=(iterator other) const {
            return place != other.place;
        }
    };
    using const_iterator = iterator;

    Table() = default;
    Table(std::initializer_list<Entry> given) {
        for (const Entry &entry : given)
            insert(entry);
    }
    Table(const Table &other) {
        for (const Entry &entry : other)
            insert(entry);
    }
    Table(Table &&) = default;
    ~Table() {
        clear();
    }

    Table &operator=(Table other) {
        entries.swap(other.entries);
        return *this;
    }

    iterator begin() const {
        return {entries.begin()};
    }
    iterator end() const {
        return {entries.end()};
    }
    size_t size() const {
        return entries.size();
    }
    bool empty() const {
        return entries.empty();
    }
    size_t count(const Key &key) const {
        return find(key) != end();
    }
    void reserve(size_t) {}

    iterator find(const Key &key) const {
        iterator at = begin();
        while (at != end() && !is_same_key(key_of(*at), key))
            ++at;
        return at;
    }

    std::pair<iterator, bool> insert(Entry entry) {
        iterator at = find(key_of(entry));
        if (at != end())
            return {at, false};
        while (is_sorted && at != begin() && Compare()(key_of(entry), key_of(*at.place[-1])))
            at.place--;
        return {iterator{entries.insert(at.place, new Entry(std::move(entry)))}, true};
    }

    template <class... Arguments>
    std::pair<iterator, bool> emplace(Arguments &&...arguments) {
        return insert(Entry(std::forward<Arguments>(arguments)...));
    }

    iterator erase(iterator at) {
        delete *at.place;
        return {entries.erase(at.place)};
    }

    size_t erase(const Key &key) {
        iterator at = find(key);
        return at == end() ? 0 : (erase(at), 1);
    }

    void clear() {
        for (Entry *entry : entries)
            delete entry;
        entries.clear();
    }
};

template <class Key, class Value, class Compare, bool is_sorted>
struct Map : Table<Key, std::pair<const Key, Value>, Compare, is_sorted> {
    using mapped_type = Value;
    using Map::Table::Table;

    template <class... Arguments>
    std::pair<typename Map::iterator, bool> try_emplace(const Key &key, Arguments &&...arguments) {
        auto found = this->find(key);
        if (found != this->end())
            return {found, false};
        return this->emplace(key, Value(std::forward<Arguments>(arguments)...));
    }

    Value &operator[](const Key &key) {
        return try_emplace(key).first->second;
    }

    Value &at(const Key &key) const {
        auto found = this->find(key);
        if (found == this->end())
            __kassay_throw("map::at");
        return found->second;
    }
};

} // namespace kassay

namespace std {
template <class Key, class Value, class Less = less<Key>>
using map = kassay::Map<Key, Value, Less, true>;
template <class Key, class Value, class Hash = void, class Equal = equal_to<Key>>
using unordered_map = kassay::Map<Key, Value, Equal, false>;
template <class Key, class Less = less<Key>>
using set = kassay::Table<Key, Key, Less, true>;
template <class Key, class Hash = void, class Equal = equal_to<Key>>
using unordered_set = kassay::Table<Key, Key, Equal, false>;
} // namespace std
