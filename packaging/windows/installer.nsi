; Installs for one user, so that it needs no administrator. make_downloads.sh defines what is in capitals.
Target amd64-unicode
RequestExecutionLevel user
ManifestDPIAware true
SetCompressor /SOLID lzma
Name "Voxkiln"
OutFile "${OUTPUT}"

!define ENTRY "Software\Microsoft\Windows\CurrentVersion\Uninstall\Voxkiln"
!define CLASSES "Software\Classes"
!define APP "$INSTDIR\bin\voxkiln-gui.exe"
InstallDir "$LOCALAPPDATA\Programs\Voxkiln"
InstallDirRegKey HKCU "${ENTRY}" InstallLocation

!include MUI2.nsh
!include "${LISTS}"
!define MUI_ICON "..\..\resources\voxkiln.ico"
!define MUI_UNICON "${MUI_ICON}"
!define MUI_FINISHPAGE_RUN "${APP}"
!insertmacro MUI_PAGE_DIRECTORY
!insertmacro MUI_PAGE_INSTFILES
!insertmacro MUI_PAGE_FINISH
!insertmacro MUI_UNPAGE_CONFIRM
!insertmacro MUI_UNPAGE_INSTFILES
!insertmacro MUI_LANGUAGE English

; Under "Open with", so that a file stays with the program that opens it now.
!macro Offer EXTENSION
    WriteRegStr HKCU "${CLASSES}\${EXTENSION}\OpenWithProgids" Voxkiln.File ""
!macroend

!macro Withdraw EXTENSION
    DeleteRegValue HKCU "${CLASSES}\${EXTENSION}\OpenWithProgids" Voxkiln.File
!macroend

!macro TellExplorer
    System::Call "shell32::SHChangeNotify(i 0x08000000, i 0, p 0, p 0)"
!macroend

; A program that runs cannot be opened for writing, and could be neither replaced nor removed.
!macro RequireClosed PROGRAM
    ${DoWhile} ${FileExists} "${PROGRAM}"
        ClearErrors
        FileOpen $0 "${PROGRAM}" a
        ${IfNot} ${Errors}
            FileClose $0
            ${Break}
        ${EndIf}
        ${IfCmd} MessageBox MB_RETRYCANCEL "Voxkiln is running. Close it, and then choose Retry." /SD IDCANCEL IDCANCEL ${||} Abort ${|}
    ${Loop}
!macroend

!macro RequireAllClosed
    !insertmacro RequireClosed "${APP}"
    !insertmacro RequireClosed "$INSTDIR\bin\voxkiln.exe"
!macroend

Section
    !insertmacro RequireAllClosed
    ${If} ${FileExists} "${APP}"
        ExecWait '"$INSTDIR\uninstall.exe" /S _?=$INSTDIR'
    ${EndIf}
    SetOutPath "$INSTDIR"
    File /r "${TREE}\*"
    WriteUninstaller "$INSTDIR\uninstall.exe"
    SetOutPath "$DOCUMENTS" ; where the shortcut starts the app
    CreateShortcut "$SMPROGRAMS\Voxkiln.lnk" "${APP}"

    WriteRegStr HKCU "${CLASSES}\Voxkiln.File" "" "Voxkiln stack or project"
    WriteRegStr HKCU "${CLASSES}\Voxkiln.File\DefaultIcon" "" "${APP},0"
    WriteRegStr HKCU "${CLASSES}\Voxkiln.File\shell\open\command" "" '"${APP}" "%1"'
    WriteRegStr HKCU "${CLASSES}\.voxkiln" "" Voxkiln.File
    !insertmacro ForEachExtension Offer
    !insertmacro TellExplorer

    WriteRegStr HKCU "${ENTRY}" DisplayName Voxkiln
    WriteRegStr HKCU "${ENTRY}" DisplayVersion "${VERSION}"
    WriteRegStr HKCU "${ENTRY}" DisplayIcon "${APP}"
    WriteRegStr HKCU "${ENTRY}" InstallLocation "$INSTDIR"
    WriteRegStr HKCU "${ENTRY}" UninstallString '"$INSTDIR\uninstall.exe"'
    WriteRegDWORD HKCU "${ENTRY}" NoModify 1
    WriteRegDWORD HKCU "${ENTRY}" NoRepair 1
SectionEnd

Section Uninstall
    !insertmacro RequireAllClosed
    !insertmacro RemoveFiles
    Delete "$INSTDIR\uninstall.exe"
    RMDir "$INSTDIR"
    Delete "$SMPROGRAMS\Voxkiln.lnk"
    !insertmacro ForEachExtension Withdraw
    DeleteRegKey HKCU "${CLASSES}\.voxkiln"
    DeleteRegKey HKCU "${CLASSES}\Voxkiln.File"
    DeleteRegKey HKCU "${ENTRY}"
    !insertmacro TellExplorer
SectionEnd
