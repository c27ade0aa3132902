# shellcheck shell=bash
# Sourced by the verbs that bundle the system's libraries.

# copy_licences MODULE PACKED FOLDER: those of MODULE's libraries that have copies in PACKED, where
# each has a hyphen and a tag before its ".so".
copy_licences() {
    local library path package text
    for library in "$2"/*; do
        library=${library##*/}
        path=$(ldd "$1" | awk -v stem="${library%-*}." 'index($1, stem) == 1 { print $3 }')
        path=$(realpath "$path") # dpkg may know it without /usr
        package=$(dpkg-query --search "*${path#/usr}" | sed -n '1s/:.*//p')
        install -D -m 644 "/usr/share/doc/$package/copyright" "$3/$package/copyright"
        dpkg-query -Wf '${source:Package} ${source:Version}\n' "$package" >"$3/$package/source"
    done
    # Debian's files only refer to the well-known texts.
    for text in /usr/share/common-licenses/*; do
        if grep -rqE "common-licenses/${text##*/}(\.?[^-.0-9]|\.?$)" "$3" --include=copyright; then
            cp "$text" "$3"
        fi
    done
}
