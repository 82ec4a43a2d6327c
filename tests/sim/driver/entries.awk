# Lists every driver export as ENTRY(export, base name, first version, is a per-thread twin).
# Input: the look-up lists (name, version, flags) and cudaTypedefs.h (PFN_name_vVERSION[_ptsz]).
# The n-th ABI of a name is exported as name_vn; a twin belongs to the newest ABI not above it.

function note(name, version, twin) {
    if (twin) twins[name, version] = 1
    else abis[name, version] = 1
}

function export_name(name, version,    key, parts, rank) {
    for (key in abis) {
        split(key, parts, SUBSEP)
        if (parts[1] == name && parts[2] + 0 <= version + 0) rank++
    }
    return rank > 1 ? name "_v" rank : name
}

FILENAME ~ /\.tsv$/ && NF == 3 { note($1, $2, $3 == 2) }

/^ *typedef/ && match($0, /PFN_cu[A-Za-z0-9]*_v[0-9]+(_pt..)?/) {
    fields = split(substr($0, RSTART, RLENGTH), parts, "_")
    note(parts[2], substr(parts[3], 2), fields == 4)
}

END {
    for (entry in abis) {
        split(entry, of, SUBSEP)
        printf "ENTRY(%s, %s, %d, false)\n", export_name(of[1], of[2]), of[1], of[2]
    }
    for (entry in twins) {
        split(entry, of, SUBSEP)
        suffix = of[1] ~ /^cu(Memcpy|Memset|GLMap)/ && of[1] !~ /Async/ ? "_ptds" : "_ptsz"
        printf "ENTRY(%s%s, %s, %d, true)\n", export_name(of[1], of[2]), suffix, of[1], of[2]
    }
}
